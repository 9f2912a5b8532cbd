package shape_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/shape"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// What each version of each shape yields. To change a shape, raise its version and add a line; never edit one.
var golden = map[string]string{
	"ordinary/1":           "6e40203aae811853",
	"integer-edges/1":      "ad544deebe23b48f",
	"empty-and-nil/1":      "7b5136ad3e339217",
	"numbers-as-text/1":    "b7b0f81596b73917",
	"nan-and-infinities/1": "4a457c43f7e427ad",
	"invalid-utf8/1":       "d6740e300ab89faa",
	"unusual-text/1":       "ed21aa974c89f4fa",
	"deep-nesting/1":       "9a26bd9d43ded866",
	"long-repeats/1":       "7bec921beb4d1821",
	"path-escapes/1":       "0a2cbc1f26dc942f",
	"calendar-edges/1":     "fc32fb1148e75c19",
}

func TestEachVersionOfAShapeIsFrozen(t *testing.T) {
	text, number := &value.Type{Kind: value.String}, &value.Type{Kind: value.Int, Bits: 64}
	everyKind := &value.Type{Kind: value.Record, Fields: []*value.Type{
		text, number, {Kind: value.Bool}, {Kind: value.Uint, Bits: 8}, {Kind: value.Float, Bits: 64},
		{Kind: value.Float, Bits: 32}, {Kind: value.Bytes},
		{Kind: value.List, Elem: number}, {Kind: value.Map, Key: text, Elem: text},
		{Kind: value.Pointer, Elem: &value.Type{Kind: value.Record, Fields: []*value.Type{text}}},
	}}
	s, err := seed.Parse("019b76da-a800-7000-8000-00000000002a")
	if err != nil {
		t.Fatal(err)
	}
	shares := 0
	for _, registered := range shape.Registry {
		shares += registered.Share
		stream := s.Stream(registered.Name)
		var drawn strings.Builder
		for range 500 {
			drawn.WriteString(registered.Draw(stream, everyKind).Key())
		}
		id := fmt.Sprintf("%s/%d", registered.Name, registered.Version)
		if got := runs.Digest([]byte(drawn.String()))[7:23]; got != golden[id] {
			t.Errorf("yields %q: %q, want %q", id, got, golden[id])
		}
	}
	if shares != 100 {
		t.Errorf("the shares add up to %d", shares)
	}
}
