package batch

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v3"
)

// A Size is a number of bytes, written as 500MB, 20GB or 1.5TiB.
type Size int64

// ParseSize reads a Size. Only zero needs no unit.
func ParseSize(text string) (Size, error) {
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes > math.MaxInt64 || text != "0" && (bytes == 0 || !strings.HasSuffix(text, "B")) {
		return 0, fmt.Errorf("%q is not a size; write one such as 500MB or 20GB", text)
	}
	return Size(bytes), nil
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (s *Size) UnmarshalYAML(node *yaml.Node) (err error) {
	if *s, err = ParseSize(node.Value); err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	return nil
}
