package planted

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

// The property is false on purpose. It prints the first inputs drawn, which
// shrinking would hide, so that two runs can be compared.
func TestPlanted(t *testing.T) {
	var drawn []uint64
	t.Cleanup(func() { t.Logf("drawn: %v", drawn[:min(len(drawn), 20)]) })
	seedtest.Check(t, func(t *rapid.T) {
		n := rapid.Uint64().Draw(t, "n")
		drawn = append(drawn, n)
		if n > 1<<20 {
			t.Fatalf("%d is too large", n)
		}
	})
}
