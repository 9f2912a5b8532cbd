package printer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// Results writes a call's results by name.
func Results(results []value.Value) map[string]string {
	if len(results) != parts {
		return nil
	}
	written := map[string]string{}
	if raised := results[outcome].Items; Rejects(results) && len(raised) == 3 {
		// Only the project's own messages are known.
		message, _ := result(raised[2])
		written["result"] = fmt.Sprintf("%s(%s)", raised[1].Text, strings.TrimPrefix(message.String(), "None"))
		return written
	}
	returned, _ := result(inKeyOrder(results[outcome]))
	written["result"] = returned.String()
	if after, _ := result(inKeyOrder(results[afterwards])); after.String() != "[]" {
		written["state"] = after.String()
	}
	return written
}

// inKeyOrder makes dicts that are equal read alike.
func inKeyOrder(v value.Value) value.Value {
	v.Items = slices.Clone(v.Items)
	for i, item := range v.Items {
		v.Items[i] = inKeyOrder(item)
	}
	if v.Text == "dict" {
		v.Items = value.MapOf(v.Items).Items
	}
	return v
}
