package adapter

// A Lack is what a test needed and the sandbox does not have, as it ends a sentence.
type Lack string

// The lacks.
const (
	LacksServer  Lack = "a network or a server"
	LacksFolder  Lack = "a folder to write to"
	LacksProgram Lack = "a program or a library"
	LacksSetting Lack = "a setting"
	LacksTables  Lack = "a database's tables"
	LacksSetup   Lack = "the setup that failed"
)

// Remedy says how the fleet file can provide it, or is empty.
func (l Lack) Remedy() string {
	const add = "add to the repository's entry in the fleet file:\n"
	return map[Lack]string{
		LacksServer:  "\nIf that is PostgreSQL or Redis, " + add + "services: [postgres://USER@HOST:PORT/DATABASE, redis]",
		LacksSetting: "\nTo set it, " + add + "env: {NAME: value}",
		LacksTables: "\nTo make them, " + add +
			"services: [postgres://USER@HOST:PORT/DATABASE]\nsetup: [psql -f schema.sql]",
	}[l]
}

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
