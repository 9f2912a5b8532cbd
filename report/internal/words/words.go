// Package words says numbers, times and lists as a reader would.
package words

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// Count returns a number with its noun, such as "1 test" or "3 advisories".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ry"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	case strings.HasSuffix(noun, "x"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Hundredths is a share in percent.
// Shares round down, so that 0.599 never reads as the target of 0.60.
func Hundredths(part, whole int) int { return part * 100 / max(whole, 1) }

// Ratio is a share such as 0.59.
func Ratio(part, whole int) string {
	return fmt.Sprintf("%.2f", float64(Hundredths(part, whole))/100)
}

// Percent is a share such as 59%.
func Percent(part, whole int) string { return fmt.Sprintf("%d%%", Hundredths(part, whole)) }

// Seconds is a length of time.
func Seconds(s float64) string {
	if s < 60 {
		return fmt.Sprintf("%.1f s", s)
	}
	whole := int(math.Round(s))
	return fmt.Sprintf("%d min %d s", whole/60, whole%60)
}

// Moment is a time in UTC, to the second.
func Moment(t time.Time) string {
	if t.IsZero() {
		return "an unrecorded time"
	}
	return t.UTC().Format("2006-01-02 15:04:05 UTC")
}

// ShortCommit abbreviates a commit id.
func ShortCommit(commit string) string { return commit[:min(len(commit), 12)] }

// ShortKey abbreviates a key's id or a digest.
func ShortKey(keyID string) string { return keyID[:min(len(keyID), len("sha256:")+12)] }

// Some joins the first few items and counts the rest.
func Some(items []string, separator string) string {
	const shown = 3
	if len(items) > shown {
		return fmt.Sprintf("%s (and %d more)", strings.Join(items[:shown], separator), len(items)-shown)
	}
	return strings.Join(items, separator)
}

// List joins items as a sentence does: "a, b and c".
func List(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

// FirstLine drops the rest of a text.
func FirstLine(text string) string {
	first, _, _ := strings.Cut(text, "\n")
	return first
}

// Rounded keeps two decimals.
func Rounded(f float64) float64 { return math.Round(f*100) / 100 }

// Capitalised is for our own words, which start with a letter or a digit of ASCII.
func Capitalised(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// Date is a day in UTC.
func Date(t time.Time) string {
	if t.IsZero() {
		return "an unrecorded day"
	}
	return t.UTC().Format(time.DateOnly)
}

// Clipped bounds a text that may be of any length.
func Clipped(text string) string {
	const longest = 300 // bytes
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "… "
}
