package search

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agext/levenshtein"

	"github.com/fleetproof/fleetproof/batch/harness/internal/likely"
	"github.com/fleetproof/fleetproof/batch/harness/internal/shape"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// How much an input looks like a person's.
const (
	carved = iota // the repository's tests make this very call
	natural
	odd
)

// A text or a number of up to this oddity is natural. A word has 2, and a real text with one letter changed has 1.
const mostOddity = 5

// An effort is what it takes a reader to see why a test has an input. Of inputs that do the same, the least is kept.
type effort struct {
	class  int
	oddity int // of all its parts, and 2 for each in which it differs from the nearest real call
	size   int
	key    string
}

func (e effort) compare(other effort) int {
	return cmp.Or(e.class-other.class, e.oddity-other.oddity, e.size-other.size, strings.Compare(e.key, other.key))
}

// A reader judges the inputs of one function by those that people have written for it.
type reader struct {
	params  *value.Type
	real    []value.Value
	likely  likely.Values
	texts   []string // known to be a person's
	numbers map[value.Text]int
	judged  map[string]int // the oddity of texts
}

func newReader(f Function, params *value.Type) *reader {
	r := &reader{params: params, real: f.Real, likely: likely.For(params), numbers: map[value.Text]int{}, judged: map[string]int{}}
	for _, constant := range f.Numbers {
		for _, delta := range []float64{0, 1, -1} {
			r.numbers[value.Text(strconv.FormatFloat(constant.Float()+delta, 'f', -1, 64))] = 1
		}
	}
	for _, args := range f.Real {
		eachScalar(params, args, func(t *value.Type, v value.Value) {
			if t.Numeric() {
				r.numbers[v.Text] = 0
			} else if t.Textual() {
				r.know(string(v.Text), 0)
			}
		})
	}
	for _, number := range f.Examples.Numbers {
		r.numbers[number.Text] = min(r.ofNumber(number), 1)
	}
	for _, text := range slices.Concat(textsOf(f.Examples.Texts), shape.Words) {
		r.know(text, 1)
	}
	return r
}

func textsOf(values []value.Value) (texts []string) {
	for _, v := range values {
		texts = append(texts, string(v.Text))
	}
	return texts
}

func (r *reader) know(text string, oddity int) {
	if _, known := r.judged[text]; !known {
		r.texts, r.judged[text] = append(r.texts, text), oddity
	}
}

func eachScalar(t *value.Type, v value.Value, visit func(*value.Type, value.Value)) {
	if t.Numeric() || t.Textual() {
		visit(t, v)
	}
	for i, item := range v.Items {
		eachScalar(t.Item(v, i), item, visit)
	}
}

func (r *reader) effortOf(args value.Value) effort {
	e := effort{class: natural, size: args.Size(), key: args.Key()}
	worst := r.judge(r.params, args, &e.oddity)
	if worst > mostOddity {
		e.class = odd
	}
	if len(r.real) > 0 {
		least := differences(r.nearestReal(args), args)
		if e.oddity += 2 * least; least == 0 {
			e.class = carved
		}
	}
	return e
}

func (r *reader) nearestReal(args value.Value) (nearest value.Value) {
	least := math.MaxInt
	for _, call := range r.real {
		if n := differences(call, args); n < least {
			nearest, least = call, n
		}
	}
	return nearest
}

// differences counts the parts in which two values of one type differ.
func differences(a, b value.Value) (n int) {
	if a.Text != b.Text || a.Nil != b.Nil {
		return 1
	}
	shared := min(len(a.Items), len(b.Items))
	for i := range shared {
		n += differences(a.Items[i], b.Items[i])
	}
	return n + len(a.Items) + len(b.Items) - 2*shared
}

// judge adds a value's oddity to sum, and returns that of its oddest part.
func (r *reader) judge(t *value.Type, v value.Value, sum *int) (worst int) {
	const longestPlainList = 4
	isIt := func(other value.Value) bool { return other.Text == v.Text }
	fitting, named := r.likely[t]
	switch {
	case v.Nil, slices.ContainsFunc(t.Declared, isIt), slices.ContainsFunc(fitting, isIt):
	case t.Numeric():
		worst = r.ofNumber(v)
	case t.Textual():
		worst = r.ofText(string(v.Text))
	case t.Kind == value.List || t.Kind == value.Map:
		worst = max(len(v.Items)-longestPlainList, 0)
	}
	*sum += worst
	// Where a name says what belongs there, any other value makes a reader wonder, an empty one too.
	if unwritten := (t.Elided || t.Optional) && isIt(t.Zero()); named && !unwritten && !slices.ContainsFunc(fitting, isIt) {
		*sum++
	}
	for i, item := range v.Items {
		worst = max(worst, r.judge(t.Item(v, i), item, sum))
	}
	return worst
}

var roundPart = regexp.MustCompile(`^[-0.]+|e.*|0+$|9+$|\.`)

// ofNumber counts the digits, and the sign, that a person would have to make up.
func (r *reader) ofNumber(v value.Value) int {
	if oddity, known := r.numbers[v.Text]; known {
		return oddity
	}
	size := math.Abs(v.Float())
	switch mantissa, _ := math.Frexp(size); {
	case size == 0:
		return 0
	case math.IsNaN(size) || math.IsInf(size, 0) || mantissa == 0.5 && size > 100 && size < 1e20: // as 1024 and the limits are
		return 3
	case size > 1e21 || size < 1e-6:
		return 3 + len(roundPart.ReplaceAllString(string(v.Text), ""))
	}
	return 1 + strings.Count(string(v.Text[:1]), "-") + len(roundPart.ReplaceAllString(string(v.Text), ""))
}

// ofText is low for a known text with a small edit, and for one that looks like words.
func (r *reader) ofText(text string) int {
	const mostEdits = 2
	oddity, known := r.judged[text]
	if known {
		return oddity
	}
	oddity = noiseIn(text)
	for _, other := range r.texts {
		if len(other) == len(text) && len(text) >= shortestForm {
			oddity = min(oddity, 1+len(mismatches(text, other))+unprintableIn(text))
		}
		// Any short text is near every other.
		if len(other) > 2*mostEdits && max(len(other)-len(text), len(text)-len(other)) <= mostEdits {
			if edits := levenshtein.Distance(text, other, nil); edits <= mostEdits {
				oddity = min(oddity, 1+edits+max(noiseIn(text)-noiseIn(other), 0))
			}
		}
	}
	r.judged[text] = oddity
	return oddity
}

var (
	// Letters and digits that run together, a capital within a word, marks side by side, and a mark at the start.
	seam      = regexp.MustCompile(`[a-zA-Z]\d|\d[a-z]{3}|[a-z][A-Z]|[^\w ][^\w ]|  |^[^\w/#+-]|[^\w.!?%)\]}]$`)
	mark      = regexp.MustCompile(`[^\w .,-]`)
	stammer   = regexp.MustCompile(`(?i)aa|[^aeiouy\W\d_]{5}`)
	lineBreak = strings.NewReplacer("\n", " ", "\t", " ")
)

// noiseIn counts what people seldom type.
func noiseIn(text string) int {
	if text == "" {
		return 0
	}
	const charactersPerPoint = 12
	noise := 2 + len(text)/charactersPerPoint + 2*len(seam.FindAllString(text, -1)) + len(mark.FindAllString(text, -1)) +
		len(stammer.FindAllString(text, -1))
	return noise + unprintableIn(text)
}

func unprintableIn(text string) (noise int) {
	for _, c := range lineBreak.Replace(text) {
		if c == utf8.RuneError || !unicode.IsPrint(c) {
			noise += mostOddity
		}
	}
	return noise
}
