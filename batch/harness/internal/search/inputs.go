package search

import (
	"math/big"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/likely"
	"github.com/fleetproof/fleetproof/batch/harness/internal/shape"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// Where an input came from, when not from a shape.
const (
	fromConstants = "source-constants"
	fromStore     = "stored-failing-case"
	fromLastRun   = "kept-case"
	fromTests     = "real-call"
	fromExamples  = "repository-examples"
	fromNames     = "likely-values"
)

// An inputSource draws one function's inputs. Each shape and each other origin has a stream of its own.
type inputSource struct {
	function Function
	params   *value.Type
	likely   likely.Values
	options  Options
	streams  map[string]*seed.Stream
}

func newInputSource(function Function, options Options) *inputSource {
	function.Texts = withMatches(function.Texts)
	params := &value.Type{Kind: value.Record, Fields: function.Params}
	return &inputSource{function: function, params: params, likely: likely.For(params), options: options, streams: map[string]*seed.Stream{}}
}

func (src *inputSource) stream(purpose string) *seed.Stream {
	if src.streams[purpose] == nil {
		src.streams[purpose] = src.options.Seed.Stream("generate", src.options.Package, src.function.Symbol, purpose)
	}
	return src.streams[purpose]
}

// draw returns about n inputs. Most are variations of the real calls and of the corpus, if there are any.
func (src *inputSource) draw(n int, corpus []input) []input {
	inputs := []input{{args: src.params.Zero(), shape: "empty-and-nil"}}
	if len(corpus)+len(src.function.Real) > 0 {
		s := src.stream("vary")
		for range n * 2 / 3 {
			in := src.toVary(s, corpus)
			for range 1 + s.IntN(2)*s.IntN(3) {
				in.args = src.vary(s, src.params, in.args)
			}
			inputs = append(inputs, in)
		}
		n /= 3
	}
	// Each of a router's paths, or of an enumeration's values, is tried once by itself.
	for i, param := range src.params.Fields {
		for _, declared := range param.Declared {
			args := withItem(src.params, src.params.Zero(), i, declared)
			inputs = append(inputs, input{args: args, shape: fromConstants})
		}
	}
	for _, registered := range shape.Registry {
		for range (n/2*registered.Share + 99) / 100 {
			args := registered.Draw(src.stream(registered.Name), src.params)
			inputs = append(inputs, input{args: args, shape: registered.Name})
		}
	}
	for range n / 4 {
		inputs = append(inputs,
			input{args: shape.Compose(src.stream(fromConstants), src.params, src.constant), shape: fromConstants},
			input{args: shape.Compose(src.stream(fromExamples), src.params, src.example), shape: fromExamples})
	}
	return inputs
}

// toVary takes a real call at first, and then one time in three.
func (src *inputSource) toVary(s *seed.Stream, corpus []input) input {
	if calls := src.function.Real; len(corpus) == 0 || len(calls) > 0 && s.IntN(3) == 0 {
		return input{args: seed.Pick(s, calls), shape: fromTests}
	}
	parent := seed.Pick(s, corpus)
	return input{args: parent.args, shape: parent.shape}
}

// constant draws a constant of the source, or a neighbour of one.
func (src *inputSource) constant(s *seed.Stream, t *value.Type) (value.Value, bool) {
	numbers, texts := src.function.Numbers, src.function.Texts
	switch {
	case len(t.Declared) > 0 && (!t.Textual() || len(texts) == 0 || s.IntN(2) == 0):
		return seed.Pick(s, t.Declared), true
	case len(src.likely[t]) > 0 && s.IntN(2) == 0:
		return seed.Pick(s, src.likely[t]), true
	case t.Kind == value.List && len(numbers) > 0 && s.IntN(2) == 0: // just past a threshold
		count := seed.Pick(s, numbers).Float()
		item := shape.Registry[0].Draw(s, t.Elem)
		return value.Value{Items: slices.Repeat([]value.Value{item}, int(max(0, min(count, 11)))+1)}, true
	case t.Numeric() && len(numbers) > 0:
		return nudge(t, seed.Pick(s, numbers), seed.Pick(s, []int64{0, 0, 1, -1})), true
	case t.Textual() && len(numbers) > 0 && s.IntN(5) == 0:
		integer := &value.Type{Kind: value.Int, Bits: 64}
		return nudge(integer, seed.Pick(s, numbers), seed.Pick(s, []int64{0, 0, 1, -1})), true
	case t.Textual() && len(texts) > 0:
		prefix := seed.Pick(s, []value.Text{"", "", "", "a", "1", "1 ", seed.Pick(s, texts).Text})
		text := prefix + seed.Pick(s, texts).Text
		return value.Value{Text: text + seed.Pick(s, []value.Text{"", "", "", "a", "1"})}, true
	}
	return value.Value{}, false
}

func (src *inputSource) example(s *seed.Stream, t *value.Type) (value.Value, bool) {
	examples := src.function.Examples
	switch {
	case t.Numeric() && len(examples.Numbers) > 0:
		return nudge(t, seed.Pick(s, examples.Numbers), 0), true
	case t.Textual() && len(examples.Texts) > 0:
		return seed.Pick(s, examples.Texts), true
	}
	return src.constant(s, t)
}

// nudge returns number plus delta as a value of t, exactly if it is an integer.
func nudge(t *value.Type, number value.Value, delta int64) value.Value {
	if n, isInt := number.Int(); isInt {
		return t.FromInt(n.Add(n, big.NewInt(delta)))
	}
	return t.FromFloat(number.Float() + float64(delta))
}
