package pipeline

import (
	"iter"
	"regexp"

	"go.yaml.in/yaml/v3"
)

// These work on nodes, which keep their lines. They follow aliases, so a document must first pass weight.

// weight is a node's size with its aliases written out. It stops counting past a limit, which an alias to itself reaches too.
func weight(node *yaml.Node, limit int) (size int) {
	const perNode = 16
	for stack := []*yaml.Node{node}; len(stack) > 0 && size <= limit; {
		next := resolved(stack[len(stack)-1])
		stack, size = append(stack[:len(stack)-1], next.Content...), size+len(next.Value)+perNode*len(next.Content)
	}
	return size
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

func entries(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			if !yield(node.Content[i], resolved(node.Content[i+1])) {
				return
			}
		}
	}
}

// field returns an empty node for a key that is absent.
func field(node *yaml.Node, name string) *yaml.Node {
	for key, value := range entries(node) {
		if key.Value == name {
			return value
		}
	}
	return &yaml.Node{}
}

// items takes anything else than a list for a list of one.
func items(node *yaml.Node) []*yaml.Node {
	if node.Kind != yaml.SequenceNode {
		return []*yaml.Node{node}
	}
	var all []*yaml.Node
	for _, item := range node.Content {
		all = append(all, resolved(item))
	}
	return all
}

// scalars gives each value under a node, with the nearest key above it.
func scalars(root *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		var walk func(key string, node *yaml.Node) bool
		walk = func(key string, node *yaml.Node) bool {
			node = resolved(node)
			for i, child := range node.Content {
				if node.Kind == yaml.MappingNode && i%2 == 0 {
					key = child.Value
				} else if !walk(key, child) {
					return false
				}
			}
			return node.Kind != yaml.ScalarNode || yield(key, node)
		}
		walk("", root)
	}
}

func mentions(node *yaml.Node, pattern *regexp.Regexp) bool {
	for _, scalar := range scalars(node) {
		if pattern.MatchString(scalar.Value) {
			return true
		}
	}
	return false
}
