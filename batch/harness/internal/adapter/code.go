package adapter

import "context"

// A CodeReader is a project that can tell a change of code from one of comments or layout.
type CodeReader interface {
	// ReadCode has an entry for each of the repository's production files in its language. It runs none of them.
	ReadCode(ctx context.Context) (map[string][]CodeLine, error)
	// IsTest reports whether a file, which may be gone, has tests in its language.
	IsTest(file string) bool
}

// A CodeLine is a line that has more than comments. In a file that does not parse, every line is one.
type CodeLine struct {
	Number int
	Tokens string // the same whatever the comments and the spacing
	// Name is that of the outermost function, method, constant or type that the line is part of, if any.
	// A function's lines include its decorators. For an import, it is the names that the import gives, with spaces between them.
	Name string
	Kind string // KindFunction, KindImport or KindData
}

// ReadCode is empty for a project that is no CodeReader.
func ReadCode(ctx context.Context, project Project) (map[string][]CodeLine, error) {
	if reader, reads := project.(CodeReader); reads {
		return reader.ReadCode(ctx)
	}
	return nil, nil
}

// IsTest is false for a project that is no CodeReader.
func IsTest(project Project, file string) bool {
	reader, reads := project.(CodeReader)
	return reads && reader.IsTest(file)
}
