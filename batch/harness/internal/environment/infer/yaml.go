package infer

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fleetproof/fleetproof/batch/harness/internal/environment/server"
)

// lines are a text, or lists of texts within each other.
type lines []string

func (l *lines) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = lines{node.Value}
		return nil
	}
	var nested []lines
	err := node.Decode(&nested)
	for _, inner := range nested {
		*l = append(*l, inner...)
	}
	return err
}

// settings are a mapping of variables, or a list of NAME=value. GitLab may have a value under the key "value".
type settings map[string]string

func (s *settings) UnmarshalYAML(node *yaml.Node) error {
	*s = settings{}
	if node.Kind == yaml.SequenceNode {
		var pairs []string
		err := node.Decode(&pairs)
		for _, pair := range pairs {
			if name, value, has := strings.Cut(pair, "="); has {
				(*s)[name] = value
			}
		}
		return err
	}
	var values map[string]named
	err := node.Decode(&values)
	for name, value := range values {
		(*s)[name] = value.Value
	}
	return err
}

// named is a text, or a mapping that has it under one of several keys.
type named struct {
	Value, Name, Alias, Published, Source, Target string
	Command                                       lines
	Variables                                     settings
}

func (n *named) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		n.Value = node.Value
		return nil
	}
	type plain named
	return node.Decode((*plain)(n))
}

// published returns the host's side of mappings such as 5433:5432 and 127.0.0.1:5433:5432/tcp.
func published(mappings []named, variables map[string]string) (ports []int) {
	for _, mapping := range mappings {
		text, _ := expand(mapping.Value+mapping.Published, variables)
		if parts := strings.Split(text, ":"); len(parts) > 1 {
			text = parts[len(parts)-2]
		}
		if port, _ := strconv.Atoi(text); server.IsPort(port) {
			ports = append(ports, port)
		}
	}
	return ports
}
