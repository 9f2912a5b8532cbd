package report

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

// Shares round down, so that 0.599 never reads as the target of 0.60.
func hundredths(part, whole int) int { return part * 100 / max(whole, 1) }

func ratio(part, whole int) string {
	return fmt.Sprintf("%.2f", float64(hundredths(part, whole))/100)
}

func percent(part, whole int) string { return fmt.Sprintf("%d%%", hundredths(part, whole)) }

func seconds(s float64) string {
	if s < 60 {
		return fmt.Sprintf("%.1f s", s)
	}
	whole := int(math.Round(s))
	return fmt.Sprintf("%d min %d s", whole/60, whole%60)
}

func moment(t time.Time) string {
	if t.IsZero() {
		return "an unrecorded time"
	}
	return t.UTC().Format("2006-01-02 15:04:05 UTC")
}

// ShortCommit abbreviates a commit id.
func ShortCommit(commit string) string { return commit[:min(len(commit), 12)] }

func shortKey(keyID string) string { return keyID[:min(len(keyID), len("sha256:")+12)] }

// some joins the first few items and counts the rest.
func some(items []string, separator string) string {
	const shown = 3
	if len(items) > shown {
		return fmt.Sprintf("%s (and %d more)", strings.Join(items[:shown], separator), len(items)-shown)
	}
	return strings.Join(items, separator)
}

func firstLine(text string) string {
	first, _, _ := strings.Cut(text, "\n")
	return first
}

func rounded(f float64) float64 { return math.Round(f*100) / 100 }

// capitalised is for our own words, which start with a letter or a digit of ASCII.
func capitalised(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
