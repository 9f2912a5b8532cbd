package screen

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhatIsRefusedAndWhatIsNot(t *testing.T) {
	rules := Rules{Package: "m", Own: map[string]string{"example.com/m/v2": "m"}, Suffix: "_1",
		Barred: map[string]string{"example.com/m/v2.Run": "runs", ".Dial": "dials"}}
	for _, c := range []struct{ imports, code, refusal string }{
		{`"net/http"; "net/http/httptest"`, "func f() { httptest.NewRecorder().Header().Get(http.MethodGet) }", ""},
		{`"example.com/m/v2"`, "var rows = []m.Row{{}}", ""},
		{`"example.com/m/v2"`, "func f() { m.Run() }", "Run, which runs"},
		{`other "example.com/m/v2"`, "func f() { g := other.Run; g() }", "Run, which runs"},
		{`"example.com/m/v2"`, "func f() { m := m.New(); m.Dial() }", "Dial, which dials"},
		{`"net/http/httptest"`, "func f() { httptest.NewServer(nil) }", "httptest.NewServer"},
		{`strings "net/http"`, `func f() { strings.Get("") }`, "net/http.Get"},
		{`. "net/http"`, "", "imports"},
		{`_ "strings"`, "", "imports"},
		{`"C"`, "", "imports"},
		{`"unsafe"`, "", "imports"},
		{`"reflect"`, "func f() { reflect.ValueOf(1) }", "reflect.ValueOf"},
		{`"fmt"`, `func f() { fmt.Println("--- PASS: TestOther (") }`, "fmt.Println"},
		{"", `func f() { println("") }`, "prints"},
		{"", `func f(t *testing.T) { t.Setenv("A", "") }`, "environment"},
		{"", "var _ = func() int { return 1 }()", "start-up"},
	} {
		got := rules.Screen(fmt.Sprintf("package m\nimport (\"testing\"; %s)\nfunc TestF(t *testing.T) { t.Fail() }\n%s",
			c.imports, c.code)).Refusal
		if (got == "") != (c.refusal == "") || !strings.Contains(got, c.refusal) {
			t.Errorf("%s %s: refused for %q, want %q", c.imports, c.code, got, c.refusal)
		}
	}
}

func TestADraftHidesNoNameAndKeepsNoComment(t *testing.T) {
	screened := Rules{Package: "m", Suffix: "_1"}.Screen(`package m
import ("errors"; "testing")
//go:generate sh
func len(t *testing.T) { t.Fatal() }
func TestA(t *testing.T) { len(t) }
func TestB(t *testing.T) { t.Log(errors.New("").Error()) }
func FuzzC(t *testing.T) { len(t) }`)
	want := `package m_test import ( "testing" ) func len_1(t *testing.T) { t.Fatal() } func TestA_1(t *testing.T) { len_1(t) }`
	if got := strings.Join(strings.Fields(string(screened.File.Content)), " "); got != want || len(screened.Cut) != 2 {
		t.Errorf("got %s, cut %v", got, screened.Cut)
	}
}
