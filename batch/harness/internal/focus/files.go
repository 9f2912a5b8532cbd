package focus

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	testFolder      = regexp.MustCompile(`(^|/)(tests?|testdata|fixtures|__tests__)/`)
	followsManifest = regexp.MustCompile(`(^|/)vendor/`)
	servedFolder    = regexp.MustCompile(`(^|/)(templates?|static|assets|prompts)/`)
	documentName    = regexp.MustCompile(`(?i)\.(md|markdown|rst|adoc)$|(^|/)(licen[cs]e|notice|authors|changelog|changes|contributors|readme)(\.txt)?$`)
	inDocuments     = regexp.MustCompile(`(?i)^docs?/.*\.(png|jpe?g|gif|svg|webp|pdf)$`)
)

// IsDocument reports whether a file is for people to read. One among tests or templates may be data.
func IsDocument(file string) bool {
	return (documentName.MatchString(file) || inDocuments.MatchString(file)) && !testFolder.MatchString(file) && !servedFolder.MatchString(file)
}

// isTooling is true of what configures an editor, a linter or CI.
func isTooling(file string) bool {
	return slices.ContainsFunc(strings.Split(file, "/"), func(name string) bool { return strings.HasPrefix(name, ".") })
}

// among reports whether a file is one of some paths, as adapter.Inputs has them.
func among(paths []string, file string) bool {
	return slices.ContainsFunc(paths, func(p string) bool {
		below, isTree := strings.CutSuffix(p, "...")
		return p == file || isTree && (path.Clean(below) == "." || strings.HasPrefix(file, below))
	})
}
