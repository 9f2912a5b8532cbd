package carve

import (
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

func TestOnlyCallsThatRepeatAndCanBePublishedAreSteady(t *testing.T) {
	first, again := Calls{}, Calls{}
	for _, text := range []string{"kept/src/a", "Bearer Xk29fjq81", "/src/testdata/a", "file:///scratch/a"} {
		first.Add("f", value.Value{Items: []value.Value{value.Of(text)}})
		again.Add("f", value.Value{Items: []value.Value{value.Of(text)}})
	}
	first.Add("f", value.Value{Items: []value.Value{value.Of("12:00:01")}})
	if steady := first.Steady(again, []string{"Xk29fjq81"})["f"]; len(steady) != 1 || steady[0].Items[0].Text != "kept/src/a" {
		t.Errorf("%+v", steady)
	}
}

func TestALineThatWasCutShortCostsNoOther(t *testing.T) {
	if calls := Read([]byte("{\"function\": \"f\", \"ite\n{\"function\": \"g\"}\n")); len(calls) != 1 || calls[0].Function != "g" {
		t.Errorf("%+v", calls)
	}
}
