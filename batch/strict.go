package batch

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"go.yaml.in/yaml/v3"
)

// decodeStrictly decodes into target after checking every key, so that a mistyped one is never ignored.
func decodeStrictly(node *yaml.Node, target any) error {
	// Decoding first has the library refuse aliases that loop or explode, before check follows them.
	var anything any
	if err := node.Decode(&anything); err != nil {
		return err
	}
	if err := check(node, reflect.TypeOf(target).Elem(), "the file"); err != nil {
		return err
	}
	return node.Decode(target)
}

func check(node *yaml.Node, t reflect.Type, what string) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	switch {
	case node.Tag == "!!null":
	case node.Kind == yaml.ScalarNode && reflect.PointerTo(t).Implements(reflect.TypeFor[yaml.Unmarshaler]()): // it says itself what is wrong
	case t.Kind() == reflect.Struct:
		return checkKeys(node, t, what)
	case t.Kind() == reflect.Slice && node.Kind != yaml.SequenceNode:
		return fmt.Errorf("line %d: %s must be a list, with a dash before each entry", node.Line, what)
	case t.Kind() == reflect.Slice:
		for _, item := range node.Content {
			if item.Tag == "!!null" {
				return fmt.Errorf("line %d: an entry of %s is empty", item.Line, what)
			}
			if err := check(item, t.Elem(), "an entry of "+what); err != nil {
				return err
			}
		}
	case t.Kind() == reflect.Map && (node.Kind != yaml.MappingNode || node.Decode(reflect.New(t).Interface()) != nil):
		return fmt.Errorf("line %d: %s must have names with single values, as in {NAME: value}", node.Line, what)
	case t.Kind() == reflect.Map:
	case node.Kind != yaml.ScalarNode:
		return fmt.Errorf("line %d: %s must be a single value", node.Line, what)
	case t.Kind() == reflect.Pointer:
		return check(node, t.Elem(), what)
	case t.Kind() == reflect.Int && node.Tag != "!!int":
		return fmt.Errorf("line %d: %s must be a whole number", node.Line, what)
	case t.Kind() == reflect.Float64 && node.Decode(new(float64)) != nil:
		return fmt.Errorf("line %d: %s must be a number such as 0.5", node.Line, what)
	case t.Kind() == reflect.Bool && node.Decode(new(bool)) != nil:
		return fmt.Errorf("line %d: %s must be true or false", node.Line, what)
	}
	return nil
}

// keysOf lists a struct's keys, with those of the structs that it embeds.
func keysOf(t reflect.Type) (keys []string, types []reflect.Type) {
	for _, field := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" {
			keys, types = append(keys, key), append(types, field.Type)
		}
	}
	return keys, types
}

func checkKeys(node *yaml.Node, t reflect.Type, what string) error {
	keys, types := keysOf(t)
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: %s must have keys, starting with \"%s: \"", node.Line, what, keys[0])
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		var err error
		switch i := slices.Index(keys, key.Value); {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			err = check(value, reflect.SliceOf(t), what)
		case key.Tag == "!!merge":
			err = check(value, t, what)
		case i < 0:
			err = fmt.Errorf("line %d: unknown key %q; did you mean %q? The keys here are %s", key.Line, key.Value, nearest(key.Value, keys), strings.Join(keys, ", "))
		default:
			err = check(value, types[i], key.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func nearest(word string, candidates []string) string {
	word = strings.ToLower(word)
	// An abbreviation is far from its word by edits, and still means it.
	closeness := func(candidate string) float64 {
		if strings.HasPrefix(candidate, word) {
			return 1
		}
		return levenshtein.Match(word, candidate, nil)
	}
	return slices.MaxFunc(candidates, func(a, b string) int { return cmp.Compare(closeness(a), closeness(b)) })
}

// child returns the value of a key, or the mapping itself if the key came in through a merge.
func child(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return mapping
}

func checkChoice(mapping *yaml.Node, key, value string, choices ...string) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("line %d: %s cannot be %q; choose one of %s", child(mapping, key).Line, key, value, strings.Join(choices, ", "))
}
