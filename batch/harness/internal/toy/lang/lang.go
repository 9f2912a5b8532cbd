// Package lang is Toy, a made-up language with one statement on a line:
//
//	to NAME PARAMETER...   starts a function; a parameter that ends in s is a list
//	if A OPERATOR B        skips the next line unless it holds
//	set NAME EXPRESSION
//	give EXPRESSION
//	refuse
//	back LINES
//
// An expression is A, A OPERATOR B or last LIST. A call is written as name(1 [2,3]).
package lang

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/runs"
)

// Refused is the result of a call that ends in refuse.
const Refused = "refused"

// A Program is the words of each line. The first line has the index 1.
type Program [][]string

// Parse gives an empty line the one word "".
func Parse(source string) (p Program) {
	for line := range strings.SplitSeq("\n"+source, "\n") {
		p = append(p, strings.Split(line, " "))
	}
	return p
}

// IsStatement is false for an empty line and for the start of a function.
func (p Program) IsStatement(line int) bool {
	return line > 0 && line < len(p) && p[line][0] != "" && p[line][0] != "to"
}

// FunctionAt names the function that a line belongs to.
func (p Program) FunctionAt(line int) string {
	for p[line][0] != "to" {
		line--
	}
	return p[line][1]
}

var replacements = map[string][]struct{ operator, word string }{
	"<": {{"boundary", "<="}, {"negation", ">="}}, ">": {{"boundary", ">="}, {"negation", "<="}},
	"==": {{"negation", "!="}}, "+": {{"arithmetic", "-"}}, "*": {{"arithmetic", "/"}}, "/": {{"arithmetic", "*"}},
}

// Mutants have their switches as keys. Those below len(p) stand for the lines.
func (p Program) Mutants() map[int]runs.Mutant {
	mutants := map[int]runs.Mutant{}
	for line, words := range p {
		add := func(operator string, after ...string) {
			mutants[len(p)+len(mutants)] = runs.Mutant{
				Line: line, Function: p.FunctionAt(line), Operator: operator,
				Before: strings.Join(words, " "), After: strings.Join(after, " "),
			}
		}
		for i, word := range words {
			for _, r := range replacements[word] {
				add(r.operator, slices.Replace(slices.Clone(words), i, i+1, r.word)...)
			}
			if n, err := strconv.Atoi(word); err == nil && words[0] != "back" {
				add("constant", slices.Replace(slices.Clone(words), i, i+1, strconv.Itoa(n+1))...)
			}
		}
		if words[0] == "give" || words[0] == "refuse" {
			add("result", "give", "-1")
		}
	}
	return mutants
}

// With returns the program with a mutant's edit. The zero mutant changes nothing.
func (p Program) With(mutant runs.Mutant) Program {
	return slices.Replace(slices.Clone(p), mutant.Line, mutant.Line+1, strings.Split(mutant.After, " "))
}

// An Execution is what a call did.
type Execution struct {
	Ending driver.Ending
	Result string
	Lines  []int // one for each step
}

// Call stops after a thousand steps. Every fault of the program is a panic of the interpreter.
func (p Program) Call(call string) (e Execution) {
	defer func() {
		if recover() != nil {
			e.Ending = driver.Faulted
		}
	}()
	name, args, _ := strings.Cut(strings.TrimSuffix(call, ")"), "(")
	line := slices.IndexFunc(p, func(words []string) bool { return words[0] == "to" && words[1] == name })
	vars := variables{}
	for i, arg := range strings.Fields(args) {
		vars[p[line][2+i]] = arg
	}
	for line++; len(e.Lines) < 1000; line++ {
		e.Lines = append(e.Lines, line)
		switch words := p[line]; words[0] {
		case "if":
			line += 1 - vars.evaluate(words[1:])
		case "set":
			vars[words[1]] = strconv.Itoa(vars.evaluate(words[2:]))
		case "back":
			line -= vars.evaluate(words[1:]) + 1
		case "give":
			return Execution{driver.Returned, strconv.Itoa(vars.evaluate(words[1:])), e.Lines}
		case "refuse":
			return Execution{driver.Returned, Refused, e.Lines}
		default:
			panic("no statement")
		}
	}
	return Execution{driver.OutOfStep, "", e.Lines}
}

type variables map[string]string

func (v variables) evaluate(words []string) int {
	switch len(words) {
	case 1:
		text, isVariable := v[words[0]]
		if !isVariable {
			text = words[0]
		}
		n, err := strconv.Atoi(text)
		if err != nil {
			panic(err)
		}
		return n
	case 2:
		items := strings.Split(strings.Trim(v[words[1]], "[]"), ",")
		return v.evaluate(items[len(items)-1:])
	}
	a, b := v.evaluate(words[:1]), v.evaluate(words[2:])
	if words[1] == "/" {
		return a / b
	}
	if map[string]bool{"<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b, "==": a == b, "!=": a != b}[words[1]] {
		return 1
	}
	return map[string]int{"+": a + b, "-": a - b, "*": a * b}[words[1]]
}
