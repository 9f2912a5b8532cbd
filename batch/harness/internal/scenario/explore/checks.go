package explore

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// Longer bodies are checked in parts.
const longestJSON, longestBody, mostParts = 200, 200, 100

var (
	jwt = regexp.MustCompile(`eyJ[\w-]{8,}\.[\w-]+\.`)
	// These repeat within a search, but not on another day, machine or release.
	passingText = regexp.MustCompile(jwt.String() + fmt.Sprintf(`|\b(%d|%d|%d)(\b|[01]\d[0-3]\d)`, thisYear()-1, thisYear(), thisYear()+1) +
		`|\b(1[7-9]|2\d)\d{8}(\d{3}|\d{6}|\d{9})?\b|\bgo1\.\d+|(^|[^\d.])v?\d+\.\d+\.\d+($|[^\d.])|` +
		`\b(sandbox|linux|amd64|arm64|nobody)\b|/(src|built|modules)/|(?i:fleetproof)`)
	passingName    = regexp.MustCompile(`version|revision|commit|hostname|uptime|elapsed|latency|took|goroutine|numcpu|^pid$|expiresin|ttl`)
	calendarWord   = regexp.MustCompile(`\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)`)
	passingHeaders = []string{"Date", "Content-Length", "Connection", "Transfer-Encoding", "Last-Modified", "Expires"}
)

func thisYear() int { return time.Now().Year() }

// checksOf returns all that holds of every reply to one step, the status first. The replies have one status.
func checksOf(replies []scenario.Reply) []scenario.Check {
	first := replies[0]
	checks := []scenario.Check{{Kind: scenario.Status, Value: strconv.Itoa(first.Status)}}
	if first.Page { // a test that expects its template or its values outlasts a change of its layout
		checks = slices.Concat(checks, factChecks(replies), bodyChecks(replies))
	} else {
		checks = slices.Concat(checks, bodyChecks(replies), factChecks(replies))
	}
	for _, name := range slices.Sorted(maps.Keys(first.Headers)) {
		var values []any
		for _, reply := range replies {
			values = append(values, named(reply.Headers[name], reply))
		}
		if value, holds := common(name, values); holds && !slices.Contains(passingHeaders, name) {
			checks = append(checks, scenario.Check{Kind: scenario.Header, Key: name, Value: value.(string)})
		}
	}
	return checks
}

func factChecks(replies []scenario.Reply) (checks []scenario.Check) {
	seen := map[scenario.Check]int{}
	for _, reply := range replies {
		for _, fact := range distinct(reply.Facts) {
			check := scenario.Check{Kind: scenario.Fact, Key: named(fact.Key, reply), Value: named(fact.Value, reply)}
			if seen[check]++; seen[check] == len(replies) && !passingText.MatchString(check.Key+" "+check.Value) {
				checks = append(checks, check)
			}
		}
	}
	return checks
}

// named puts {{names}} for the values in a text that are known only when it is played. A short one could be there by chance.
func named(text string, reply scenario.Reply) string {
	const shortest = 5
	names := slices.Sorted(maps.Keys(reply.Values))
	slices.SortStableFunc(names, func(a, b string) int { return len(reply.Values[b]) - len(reply.Values[a]) })
	for _, name := range names {
		// Two tokens are the same only if they were made within one second.
		value := reply.Values[name]
		if len(value) >= shortest && name != "driver" && !strings.HasSuffix(name, "Token") && jsonOf(value) == `"`+value+`"` {
			text = strings.ReplaceAll(text, value, "{{"+name+"}}")
		}
	}
	return text
}

func bodyChecks(replies []scenario.Reply) (checks []scenario.Check) {
	var values []any
	var texts []string
	for _, reply := range replies {
		text := named(string(reply.Body), reply)
		if value, isJSON := decode([]byte(text)); isJSON {
			values = append(values, value)
		} else if value, isJSON := decode(reply.Body); isJSON {
			values = append(values, value)
		}
		texts = append(texts, text)
	}
	if len(values) < len(replies) || replies[0].Page {
		return textChecks(replies, texts)
	}
	value, holds := common("", values)
	if whole := jsonOf(value); !holds || value == scenario.Any {
		return nil
	} else if len(whole) <= longestJSON {
		return []scenario.Check{{Kind: scenario.JSON, Value: whole}}
	}
	for _, l := range leavesOf(value, "", "") {
		if text := jsonOf(l.value); len(text) <= longestBody {
			checks = append(checks, scenario.Check{Kind: scenario.Field, Key: l.path, Value: text})
		}
	}
	return atMost(mostParts, checks)
}

// common returns what some values of JSON share, with Any for what is set in all but is not the same.
func common(name string, values []any) (_ any, holds bool) {
	switch first := values[0].(type) {
	case map[string]any:
		shared := map[string]any{}
		for key := range first {
			parts, all := partsOf(values, func(object map[string]any) (any, bool) { part, has := object[key]; return part, has })
			if all && !passingText.MatchString(key) {
				if part, holds := common(key, parts); holds {
					shared[key] = part
				}
			}
		}
		if len(shared) > 0 || len(first) == 0 && same(values) {
			return shared, true
		}
	case []any:
		shared := []any{}
		for i := range first {
			parts, all := partsOf(values, func(list []any) (any, bool) {
				if len(list) != len(first) {
					return nil, false
				}
				return list[i], true
			})
			if all {
				if part, holds := common(name, parts); holds {
					shared = append(shared, part)
				}
			}
		}
		if len(shared) == len(first) && (len(first) > 0 || same(values)) {
			return shared, true
		}
	case string, json.Number:
		if text := fmt.Sprint(first); same(values) && !passingText.MatchString(text) && (text == "" || !passingName.MatchString(bare(name))) {
			return first, true
		}
	default:
		if same(values) {
			return first, true
		}
	}
	return scenario.Any, !slices.ContainsFunc(values, func(v any) bool { return v == nil || fmt.Sprint(v) == "" || v == zeroTime })
}

// The helper of generated tests does not take this for a value that is set.
const zeroTime = "0001-01-01T00:00:00Z"

func partsOf[T any](values []any, part func(T) (any, bool)) (parts []any, all bool) {
	for _, value := range values {
		whole, is := value.(T)
		if !is {
			return nil, false
		}
		p, has := part(whole)
		if !has {
			return nil, false
		}
		parts = append(parts, p)
	}
	return parts, true
}

func same(values []any) bool {
	return !slices.ContainsFunc(values, func(v any) bool { return jsonOf(v) != jsonOf(values[0]) })
}

func printable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) })
}

func textChecks(replies []scenario.Reply, texts []string) (checks []scenario.Check) {
	first := replies[0]
	alike := len(distinct(texts)) == 1 && !passingText.MatchString(texts[0])
	if alike && !first.Page && first.Length <= longestBody && printable(texts[0]) {
		return []scenario.Check{{Kind: scenario.Body, Value: texts[0]}}
	}
	shortestLine := 6
	if first.Length < longestBody || first.Page {
		shortestLine = 2
	}
	for _, line := range distinct(strings.Split(passingText.ReplaceAllString(texts[0], "\n"), "\n")) {
		line = strings.TrimSpace(line)
		everywhere := !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(text, line) })
		// In a body that changes, a number may only happen to be the same.
		lasting := alike || first.Page || !strings.ContainsAny(line, "0123456789") && !calendarWord.MatchString(line)
		if len(checks) < mostParts && len(line) >= shortestLine && len(line) <= longestBody/2 && everywhere && lasting && printable(line) {
			checks = append(checks, scenario.Check{Kind: scenario.Text, Value: line})
		}
	}
	// How well a body is compressed depends on the library's release.
	if !first.Page && first.Headers["Content-Encoding"] == "" && (alike || !printable(texts[0])) && !slices.ContainsFunc(replies, func(r scenario.Reply) bool {
		return r.Length != first.Length || alike && !bytes.Equal(r.Body, first.Body)
	}) {
		checks = append(checks, scenario.Check{Kind: scenario.Length, Value: strconv.Itoa(first.Length)})
	}
	return checks
}
