package api

import (
	"go/types"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
)

const mostObservers = 4

// observers are the ways to see what a value that is not plain holds.
func (p *planner) observers(t types.Type) []callplan.Output {
	switch typeName(t) {
	case "time.Time":
		read := imported("time", "%[2]s.UTC().Format(%[1]s.RFC3339Nano)", subject)
		return []callplan.Output{{Type: stringType, Read: &read}}
	case "*math/big.Int", "*math/big.Float", "*math/big.Rat", "*net/url.URL":
		return []callplan.Output{selects("", stringType, "String()")}
	}
	named, _ := p.ownType(t)
	if named == nil {
		return nil
	}
	var outputs []callplan.Output
	for method := range named.Methods() {
		s := method.Signature()
		if s.Params().Len() == 0 && s.Results().Len() == 1 && p.convert(s.Results().At(0).Type()) != nil &&
			!waitsOrEnds.MatchString(method.Name()) && p.safe(method) && !p.tellsTime(method) {
			outputs = append(outputs, selects(method.Name(), tabled(s.Results().At(0).Type()), method.Name()+"()"))
		}
	}
	if fields, ok := named.Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			if p.visible(field) && field.Name() != "_" && p.convert(field.Type()) != nil {
				outputs = append(outputs, selects(field.Name(), tabled(field.Type()), field.Name()))
			}
		}
	}
	return outputs[:min(len(outputs), mostObservers)]
}

// tellsTime reports whether a getter is likely to give another result on every day, and so spoil every row.
func (p *planner) tellsTime(getter *types.Func) bool {
	t := getter.Signature().Results().At(0).Type()
	result := p.convert(t)
	return (result.Numeric() || result.Textual()) && (len(result.Declared) == 0 || typeName(t) == "time.Duration") &&
		p.graph.obstacle(getter, clock).Reason != ""
}

func selects(name string, t callplan.Type, selector string) callplan.Output {
	return callplan.Output{Name: name, Type: t, Read: new(written("%s."+selector, subject))}
}
