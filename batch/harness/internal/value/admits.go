package value

import "strconv"

// Admits reports whether v is a value of the type. One that was stored may be of a type that has since changed.
func (t *Type) Admits(v Value) bool {
	if v.Nil {
		return t.Kind == Bytes || t.Kind == List || t.Kind == Map
	}
	switch t.Kind {
	case Bool:
		return v.Text == "true" || v.Text == "false"
	case Int, Uint:
		n, isInt := v.Int()
		return isInt && t.FromInt(n).Text == v.Text
	case Float:
		_, err := strconv.ParseFloat(string(v.Text), t.Bits)
		return err == nil
	case Choice:
		return len(v.Items) == 1 && v.Chosen() >= 0 && v.Chosen() < len(t.Fields) &&
			t.Fields[v.Chosen()].Admits(v.Items[0])
	case String, Bytes:
		return len(v.Items) == 0
	}
	n := len(v.Items)
	if v.Text != "" || t.Kind == Record && n != len(t.Fields) || t.Kind == Pointer && n != 1 ||
		t.Kind == Map && n%2 != 0 {
		return false
	}
	for i, item := range v.Items {
		if !t.Item(v, i).Admits(item) {
			return false
		}
	}
	return true
}
