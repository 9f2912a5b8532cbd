// Package seed derives every random choice of a run from one UUIDv7.
//
// The derivation is frozen: changing it would make every recorded seed
// reproduce something else without saying so.
package seed

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/google/uuid"
)

// Derivation names the mapping from a seed to its streams.
const Derivation = "fleetproof/seed/v1"

// A Seed is a UUIDv7.
type Seed [16]byte

// New mints a seed. It is the only place where a run draws on real randomness.
func New() (Seed, error) {
	id, err := uuid.NewV7()
	if err != nil {
		return Seed{}, fmt.Errorf("minting a seed: %w", err)
	}
	return Seed(id), nil
}

// Parse reads a seed as String prints it.
func Parse(text string) (Seed, error) {
	id, err := uuid.Parse(strings.TrimSpace(text))
	if err != nil {
		return Seed{}, fmt.Errorf("seed %q is not a UUID; copy one from a run's run.json", text)
	}
	if id.Version() != 7 || id.Variant() != uuid.RFC4122 {
		return Seed{}, fmt.Errorf("seed %q is not a version 7 UUID, such as 019b5a3c-7e00-7000-8000-000000000001", text)
	}
	return Seed(id), nil
}

func (s Seed) String() string { return uuid.UUID(s).String() }

// Stream returns the numbers for one purpose. Streams with different labels
// are independent, so adding one moves no other. Labels hold no path or time.
func (s Seed) Stream(labels ...string) *Stream {
	return &Stream{source: rand.NewChaCha8(s.key(labels))}
}

func (s Seed) key(labels []string) [sha256.Size]byte {
	mac := hmac.New(sha256.New, s[:])
	for _, part := range append([]string{Derivation}, labels...) {
		mac.Write(binary.BigEndian.AppendUint32(nil, uint32(len(part))))
		mac.Write([]byte(part))
	}
	return [sha256.Size]byte(mac.Sum(nil))
}
