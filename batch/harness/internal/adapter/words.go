package adapter

// A Lack is what a test needed and the sandbox does not have, as it ends a sentence.
type Lack string

// The lacks.
const (
	LacksServer  Lack = "a network or a server"
	LacksFolder  Lack = "a folder to write to"
	LacksProgram Lack = "a program or a library"
	LacksSetting Lack = "a setting"
)

// A FailureReader is a suite that knows the words in which its language says what a test lacked.
type FailureReader interface {
	// Lacked is empty if the output shows no lack.
	Lacked(output string) Lack
}

// A LateBinder is a unit of a language in which a missing name shows only as the code runs.
type LateBinder interface {
	// LacksName reports whether tests failed for what would not have compiled in another language.
	LacksName(output []byte) bool
}
