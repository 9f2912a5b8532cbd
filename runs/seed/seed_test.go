package seed

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func mustParse(t *testing.T, text string) Seed {
	t.Helper()
	s, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSharedVectors(t *testing.T) {
	shared := os.Getenv("FLEETPROOF_SHARED")
	if shared == "" {
		t.Skip("FLEETPROOF_SHARED does not name the reference data")
	}
	data, err := os.ReadFile(filepath.Join(shared, "seed-vectors.json"))
	if err != nil {
		t.Fatal(err)
	}
	var vectors []struct {
		Seed, Key string
		Labels    []string
		First     []string `json:"first_uint64"`
	}
	if err := json.Unmarshal(data, &vectors); err != nil || len(vectors) == 0 {
		t.Fatalf("read %d vectors: %v", len(vectors), err)
	}
	for _, v := range vectors {
		s := mustParse(t, v.Seed)
		if key := s.key(v.Labels); hex.EncodeToString(key[:]) != v.Key {
			t.Errorf("key for %q = %x, want %s", v.Labels, key, v.Key)
		}
		stream := s.Stream(v.Labels...)
		for i, want := range v.First {
			if got := fmt.Sprintf("%016x", stream.Uint64()); got != want {
				t.Errorf("number %d for %q = %s, want %s", i, v.Labels, got, want)
			}
		}
	}
}

// A failure here means that recorded seeds would replay something else.
// Restore the derivation; do not update the expected values.
func TestDrawsAreFrozen(t *testing.T) {
	stream := mustParse(t, "019b76da-a800-7000-8000-00000000002a").Stream("frozen", "draws")
	first := stream.Uint64()
	var bounded []int
	for _, n := range []int{1, 2, 10, 1000, 1<<62 + 1} {
		bounded = append(bounded, stream.IntN(n))
	}
	letters := strings.Split("abcdefgh", "")
	Shuffle(stream, letters)
	got := fmt.Sprintf("%016x %v %s %s", first, bounded, strings.Join(letters, ""), Pick(stream, letters))
	const want = "c806a5b3a8776783 [0 1 2 43 2362195671041493605] ahefdgbc e"
	if got != want {
		t.Errorf("draws = %q, want %q", got, want)
	}
}

func TestLabelBoundariesMatter(t *testing.T) {
	s := mustParse(t, "019b76da-a800-7000-8000-00000000002a")
	var firsts []uint64
	for _, labels := range [][]string{nil, {""}, {"ab", "c"}, {"a", "bc"}, {"abc"}} {
		n := s.Stream(labels...).Uint64()
		if slices.Contains(firsts, n) {
			t.Errorf("labels %q share a stream with other labels", labels)
		}
		firsts = append(firsts, n)
	}
}

func TestParse(t *testing.T) {
	minted, err := New()
	if err != nil {
		t.Fatal(err)
	}
	if got := mustParse(t, " "+strings.ToUpper(minted.String())+"\n"); got != minted {
		t.Errorf("a pasted seed reads as %s, want %s", got, minted)
	}
	for text, want := range map[string]string{
		"42":                                   "not a UUID",
		"1d722188-b92d-4eb5-baed-537f7b041a23": "not a version 7",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want an error with %q", text, err, want)
		}
	}
}
