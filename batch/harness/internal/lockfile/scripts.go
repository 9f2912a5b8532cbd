package lockfile

import (
	"regexp"
	"strings"
)

// A script is a manifest that is a program. Patterns pick out its dependencies, but there may be more.
type script struct {
	comment  string // starts a line
	declares string // its groups are a name, and perhaps an exact version
	mentions string // without a match, it has no dependencies
	name     string
	shares   string // with a match, it uses a lock file higher up
}

var (
	gemfile = script{
		comment: "#", declares: `^\s*gem[ (]\s*["']([\w.-]+)["'](?:\s*,\s*["']=?\s*(\d[\w.]*)["'])?`, mentions: `\b(gem|gemspec|eval\w*)\b`,
	}
	gemspec = script{
		comment: "#", declares: `add_(?:runtime_)?dependency[ (]\s*["']([\w.-]+)["']`, mentions: `dependency`, name: `\.name\s*=\s*["']([\w.-]+)["']`,
	}
	gradleScript = script{
		comment: "//", declares: `^\s*\w+[ (]+(?:\w+\()?["']([\w.-]+:[\w.-]+)(?::(\d[\w.-]*)["':@]|["':])`, mentions: `\bdependencies\s*[{.(]|\bapply\W+from\b`,
	}
	mixProject = script{
		comment: "#", declares: `\{\s*:(\w+)\s*,\s*(?:"(?:==\s*)?(\d[\w.-]*)"|"[~><]|git:|github:)`, mentions: `\bdeps\b`, shares: `\blockfile:\s*"\.\./`,
	}
	paketDependencies = script{
		comment: "//", declares: `^\s*nuget\s+(\S+)(?:[ \t]+=*[ \t]*(\d[\w.-]*)[ \t]*$)?`, mentions: `^\s*(nuget|git|github|http|clitool)\b`,
	}
	swiftPackage = script{comment: "//", declares: `\.package\([^)]*url:\s*"[^"]*/([^"/]+?)(?:\.git)?/?"`, mentions: `\.package\(`}
	podfile      = script{comment: "#", declares: `^\s*pod\s+["']([\w+./-]+)["']`, mentions: `\bpod\b|use_\w+!`}
	conanfile    = script{comment: "#", mentions: `requires`}
	cabalPackage = script{comment: "--", mentions: `(?i)build-depends|^(resolver|snapshot):`, shares: `^`}
	rPackage     = script{comment: "#", mentions: `^(Imports|Depends|Suggests|LinkingTo):`}
)

func (s script) read(in input, m *manifest) error {
	var code strings.Builder
	for line := range strings.Lines(in.text) {
		if !strings.HasPrefix(strings.TrimSpace(line), s.comment) {
			code.WriteString(line)
		}
	}
	find := func(pattern string) [][]string {
		if pattern == "" {
			return nil
		}
		return regexp.MustCompile(`(?m)`+pattern).FindAllStringSubmatch(code.String(), -1)
	}
	m.more, m.shares = find(s.mentions) != nil, find(s.shares) != nil
	if names := find(s.name); names != nil {
		m.name = names[0][1]
	}
	for _, parts := range find(s.declares) {
		d := declared{name: parts[1]}
		if len(parts) > 2 {
			d.pin = declaredPin{d.name, parts[2]}
		}
		m.declared = append(m.declared, d)
	}
	return nil
}
