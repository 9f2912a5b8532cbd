// Package limit refuses documents that would take far more memory or time to decode than their size suggests.
package limit

import (
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// The limits, far above what fleetproof writes or a person types.
const (
	Values = 2_000_000
	Depth  = 200
	Keys   = 1000 // of one YAML mapping, which the decoder compares each with each
)

// JSON counts in one pass. What is not JSON is left for the decoder to refuse.
func JSON(data []byte) error {
	values, depth, quoted := 0, 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			if values, depth = values+1, depth+1; depth > Depth {
				return fmt.Errorf("nested deeper than the limit of %d levels", Depth)
			}
		case c == ']' || c == '}':
			depth--
		case c == ',':
			values++
		}
	}
	if values > Values {
		return fmt.Errorf("more than the limit of %d values", Values)
	}
	return nil
}

// Unmarshal is json.Unmarshal within the limits.
func Unmarshal(data []byte, into any) error {
	if err := JSON(data); err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// YAML checks a document that is parsed and not yet decoded.
func YAML(node *yaml.Node) error { return walk(node, 0) }

func walk(node *yaml.Node, depth int) error {
	switch {
	case depth > Depth:
		return fmt.Errorf("line %d: nested deeper than the limit of %d levels", node.Line, Depth)
	case node.Kind == yaml.MappingNode && len(node.Content) > 2*Keys:
		return fmt.Errorf("line %d: more than the limit of %d keys", node.Line, Keys)
	}
	for _, inner := range node.Content {
		if err := walk(inner, depth+1); err != nil {
			return err
		}
	}
	return nil
}
