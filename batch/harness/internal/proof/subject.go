package proof

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/release"
	"github.com/fleetproof/fleetproof/runs"
)

// A subject is what an advisory's text says that the flaw is.
type subject struct {
	kinds   []flawKind
	phrases []phrase
}

// A flawKind has the words by which a summary and a test speak of it, and the failures that show it.
type flawKind struct {
	inSummary, inTest *regexp.Regexp
	failures          []string
}

func kind(inSummary, inTest string, failures ...string) flawKind {
	beginning := func(words string) *regexp.Regexp { return regexp.MustCompile(`\b(` + words + `)\w*`) }
	return flawKind{beginning(inSummary), beginning(inTest), failures}
}

var flawKinds = []flawKind{
	kind(`panic|crash|out of (bounds|range)|(nil|null) (pointer|deref)|stack (overflow|exhaust)|recursion|denial of service|dos\b`,
		`panic|crash|recover\b|out of (bounds|range)`, adapter.ByCrash),
	kind(`(infinite|endless)( \w+)? loop|infinite|hang|deadlock|denial of service|dos\b`, `infinite|endless|hangs?\b|deadlock`, adapter.ByTime, adapter.ByMemory),
	kind(`(resource|memory|cpu) (consum|exhaust|alloc|usage)|exhaust|excessive|unbounded|out of memory|quadratic|recursion|stack overflow|denial of service|dos\b`,
		`exhaust|excessive|unbounded|quadratic|limit|exceed|oversize|too (large|big|long|many|deep)|bomb|dos\b`, adapter.ByTime, adapter.ByMemory),
	kind(`traversal|zip ?slip`, `traversal|zip ?slip|dot dot|outside`),
	kind(`xss|cross site scripting`, `xss|script\b|javascript`),
	kind(`inject`, `inject`),
	kind(`smuggl`, `smuggl`),
	kind(`(integer|buffer) overflow`, `overflow`, adapter.ByCrash),
	kind(`open redirect`, `open redirect|evil|attacker`),
}

// A phrase is two words that follow each other.
type phrase struct{ text, stems string }

var (
	wordPart    = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+`)
	acronym     = regexp.MustCompile(`(\p{Lu})(\p{Lu}\p{Ll}{2})`)
	ending      = regexp.MustCompile(`(ation|ing|ion|ed|es|e|s)$`)
	punctuation = regexp.MustCompile(`[.,;:]\s`)
	// Words that any advisory or test could have.
	filler = strings.Fields(`a an the and or of in on to for from by via with without when while due is are be can may could not no its it that as at
		cause causes lead leads allow allows invoking improper incorrect insufficient missing invalid malformed crafted maliciously malicious certain some
		handling parsing processing validation error input inputs vulnerability vulnerable potential possible test go func
		this these which who if was were will would should has have had been did does do than then such now only also other any all but into so
		before after previously instead more each their they use used uses using return returns returned call calls called
		attack attacker untrusted remote supplied controlled specially`)
)

// plainWords splits names as well as sentences, and gives the words in lower case.
func plainWords(text string) string {
	return strings.ToLower(strings.Join(wordPart.FindAllString(acronym.ReplaceAllString(text, "$1 $2"), -1), " "))
}

func phrasesOf(words string, without []string) (phrases []phrase) {
	all := strings.Fields(words)
	for i := 1; i < len(all); i++ {
		if pair := all[i-1 : i+1]; !overlap(pair, without) {
			phrases = append(phrases, phrase{pair[0] + " " + pair[1], ending.ReplaceAllString(pair[0], "") + " " + ending.ReplaceAllString(pair[1], "")})
		}
	}
	return phrases
}

// subjectOf leaves out the familiar phrases, which the library had before the fix. Any test of that code may have them.
func subjectOf(a runs.Advisory, familiar map[string]bool) (s subject) {
	// The same goes for the names of the package and its symbols.
	common, symbols := slices.Concat(filler, strings.Fields(plainWords(a.Package))), ""
	for _, named := range a.Imports {
		common = append(common, strings.Fields(plainWords(named.Path))...)
		symbols += " the " + plainWords(strings.Join(named.Symbols, " the "))
	}
	words := plainWords(punctuation.ReplaceAllString(a.Summary+". "+a.Details, " the "))
	for _, k := range flawKinds {
		if k.inSummary.MatchString(plainWords(a.Summary)) {
			s.kinds = append(s.kinds, k)
		}
		if len(k.failures) > 0 { // ordinary fixes end crashes and hangs too
			words = k.inSummary.ReplaceAllString(words, "the")
		}
	}
	inSymbols := stemsIn(symbols)
	s.phrases = slices.DeleteFunc(phrasesOf(words, common), func(p phrase) bool { return familiar[p.stems] || inSymbols[p.stems] })
	return s
}

func stemsIn(words string) map[string]bool {
	stems := map[string]bool{}
	for _, p := range phrasesOf(words, nil) {
		stems[p.stems] = true
	}
	return stems
}

func (s subject) has(p phrase) bool {
	return slices.ContainsFunc(s.phrases, func(own phrase) bool { return own.stems == p.stems })
}

// wordsOf returns what a test and its tables have gained. A helper's words would be those of every test that calls it.
func wordsOf(test release.Test) string {
	lines := slices.Clone(test.Added)
	for _, p := range test.Support {
		if p.Kind == adapter.KindData {
			lines = append(lines, p.Added...)
		}
	}
	// A test that calls panic is only giving up.
	return plainWords(strings.ReplaceAll(strings.Join(lines, "\nthe "), "panic(", ""))
}

// phraseIn returns a phrase of the advisory that a test's words have, and another advisory lacks.
func (s subject) phraseIn(words string, other subject) string {
	inTest := stemsIn(words)
	for _, p := range s.phrases {
		if inTest[p.stems] && !other.has(p) {
			return p.text
		}
	}
	return ""
}

// symptom says how a test shows the summary's kind of flaw, or nothing if it does not.
func (s subject) symptom(words, failure string) string {
	for _, k := range s.kinds {
		if slices.Contains(k.failures, failure) {
			return "that kind of failure is what the advisory describes"
		}
	}
	for _, k := range s.kinds {
		if said := k.inTest.FindString(words); said != "" {
			return `its word "` + said + `" fits the advisory's kind of flaw`
		}
	}
	return ""
}
