package printer

import "strings"

// An expression is text, or brackets around others.
type expression struct {
	text    string // all of it, or what comes before the items
	items   []expression
	closing string
}

func atom(text string) expression { return expression{text: text} }

func (e expression) after(prefix string) expression {
	e.text = prefix + e.text
	return e
}

func (e expression) String() string {
	var items []string
	for _, item := range e.items {
		items = append(items, item.String())
	}
	if len(items) == 1 && e.closing == ",)" {
		return e.text + items[0] + e.closing
	}
	return e.text + strings.Join(items, ", ") + strings.TrimPrefix(e.closing, ",")
}

// lines puts each item on a line of its own where all do not fit on one. suffix ends the last.
func (e expression) lines(widest int, indent, suffix string) string {
	if line := indent + e.String() + suffix; len(line) <= widest || len(e.items) == 0 {
		return line + "\n"
	}
	return e.exploded(widest, indent, suffix)
}

func (e expression) exploded(widest int, indent, suffix string) string {
	text := indent + e.text + "\n"
	for _, item := range e.items {
		text += item.lines(widest, indent+"    ", ",")
	}
	return text + indent + strings.TrimPrefix(e.closing, ",") + suffix + "\n"
}

func tuple(items []expression) expression { return expression{"(", items, ",)"} }
