package api

import "go/types"

const mostObservers = 4

// observers are the ways to see what a value that is not plain holds.
func (p *planner) observers(t types.Type) []Output {
	text := types.Typ[types.String]
	switch typeName(t) {
	case "time.Time":
		return []Output{{Type: text, Read: func(c Code, from string) string { return from + ".UTC().Format(" + c.Import("time") + ".RFC3339Nano)" }}}
	case "*math/big.Int", "*math/big.Float", "*math/big.Rat", "*net/url.URL":
		return []Output{selects("", text, "String()")}
	}
	named, _ := p.ownType(t)
	if named == nil {
		return nil
	}
	var outputs []Output
	for method := range named.Methods() {
		if s := method.Signature(); s.Params().Len() == 0 && s.Results().Len() == 1 && p.convert(s.Results().At(0).Type()) != nil &&
			!waitsOrEnds.MatchString(method.Name()) && p.safe(method) && !p.tellsTime(method) {
			outputs = append(outputs, selects(method.Name(), s.Results().At(0).Type(), method.Name()+"()"))
		}
	}
	if fields, ok := named.Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			if field.Exported() && p.convert(field.Type()) != nil {
				outputs = append(outputs, selects(field.Name(), field.Type(), field.Name()))
			}
		}
	}
	return outputs[:min(len(outputs), mostObservers)]
}

// tellsTime reports whether a getter is likely to give another result on every day, and so spoil every row.
func (p *planner) tellsTime(getter *types.Func) bool {
	result := p.convert(getter.Signature().Results().At(0).Type())
	return (result.Numeric() || result.Textual()) && (len(result.Declared) == 0 || typeName(getter.Signature().Results().At(0).Type()) == "time.Duration") &&
		p.graph.obstacle(getter, clock).Reason != ""
}

func selects(name string, t types.Type, selector string) Output {
	return Output{Name: name, Type: t, Read: func(c Code, from string) string { return itself(c, from) + "." + selector }}
}
