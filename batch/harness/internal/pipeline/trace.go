package pipeline

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Limits on the text and the values that are followed, which actions that use each other can multiply.
const (
	mostTraced  = 64 << 20
	mostTainted = 1000
)

// A trace follows what a stranger supplies through the jobs of one workflow, and all that they call.
type trace struct {
	*reader
	trigger
	on      string   // the events, as a gap names them
	callers []string // the files that are being followed, outermost first
}

// outputs are the taints of what a job, workflow or action gives back, by name.
type outputs map[string]taint

func (r *reader) traceWorkflow(file string) {
	on := field(r.root(file), "on")
	var events []string
	for _, event := range items(on) {
		events = append(events, event.Value)
	}
	for event := range entries(on) {
		events = append(events, event.Value)
	}
	for _, trigger := range triggers {
		if met := slices.DeleteFunc(slices.Clone(events), func(event string) bool { return !slices.Contains(trigger.events, event) }); len(met) > 0 {
			t := &trace{reader: r, trigger: trigger, on: strings.Join(met, " or ")}
			t.enter(file, func(root *yaml.Node) outputs { return t.workflow(root, trigger.scope(), anyPrivileges) })
			return
		}
	}
}

// enter follows a file, unless it is its own caller.
func (t *trace) enter(file string, follow func(root *yaml.Node) outputs) outputs {
	if slices.Contains(t.callers, file) {
		return nil
	}
	t.callers = append(t.callers, file)
	defer func() { t.callers = t.callers[:len(t.callers)-1] }()
	return follow(t.root(file))
}

func (t *trace) file() string { return t.callers[len(t.callers)-1] }

// affords counts a node against the limit, before it is followed.
func (t *trace) affords(node *yaml.Node, s scope) bool {
	t.traced += weight(node, mostTraced-t.traced) + len(s)
	if t.traced > mostTraced || len(s) > mostTainted {
		t.unread(t.callers[0], "the workflows are too large to follow, with all that they call")
		return false
	}
	return true
}

// evaluate gives the taint of each value of a mapping. With a key, it takes that field of each.
func evaluate(mapping *yaml.Node, key string, s scope) outputs {
	values := outputs{}
	if mapping.Kind == yaml.ScalarNode { // one expression stands for the whole mapping
		values["*"] = s.of(mapping.Value)
	}
	for name, value := range entries(mapping) {
		if key != "" {
			value = field(value, key)
		}
		var found taint
		for _, scalar := range scalars(value) {
			found = found.with(s.of(scalar.Value))
		}
		values[name.Value] = found
	}
	return values
}

func (s scope) bind(prefix string, values outputs) {
	for name, t := range values {
		s.set(prefix+"."+name, t)
	}
}

// call gives the scope of a workflow or action that is called with inputs.
func (s scope) call(declared, with *yaml.Node, contexts ...string) scope {
	called := s.only(contexts...)
	called.bind("inputs", evaluate(declared, "default", called))
	called.bind("inputs", evaluate(with, "", s))
	return called
}

func (t *trace) workflow(root *yaml.Node, s scope, caller privileges) outputs {
	if !t.affords(root, s) {
		return nil
	}
	s.bind("env", evaluate(field(root, "env"), "", s))
	jobs, begun := map[string]*yaml.Node{}, map[string]bool{}
	for name, job := range entries(field(root, "jobs")) {
		jobs[name.Value] = job
	}
	var follow func(name string)
	follow = func(name string) {
		job := jobs[name]
		if job == nil || begun[name] || !t.affords(job, s) || !t.affords(field(root, "env"), s) {
			return
		}
		begun[name] = true
		for _, needed := range items(field(job, "needs")) {
			follow(needed.Value)
		}
		given := t.job(name, job, maps.Clone(s), caller.of(root, job))
		s.bind("needs."+name+".outputs", given)
		s.bind("jobs."+name+".outputs", given)
	}
	for name := range entries(field(root, "jobs")) {
		follow(name.Value)
	}
	return evaluate(field(field(field(root, "on"), "workflow_call"), "outputs"), "value", s)
}

func (t *trace) job(name string, job *yaml.Node, s scope, held privileges) outputs {
	matrix := field(field(job, "strategy"), "matrix")
	s.bind("matrix", evaluate(matrix, "", s))
	for _, extra := range items(field(matrix, "include")) {
		for key, value := range evaluate(extra, "", s) {
			s.set("matrix."+key, value.with(s["matrix."+strings.ToLower(key)]))
		}
	}
	if called, local := localPath(field(job, "uses").Value); local {
		return t.enter(called, func(root *yaml.Node) outputs {
			return t.workflow(root, s.call(field(field(field(root, "on"), "workflow_call"), "inputs"), field(job, "with"), "github"), held)
		})
	}
	s.bind("env", evaluate(field(job, "env"), "", s))
	run := &jobRun{trace: t}
	if held.String() != "" {
		of := ""
		if len(t.callers) > 1 {
			of = " in " + t.callers[0]
		}
		run.intro = fmt.Sprintf("On %s%s, the job %s has %s and", t.on, of, name, held)
	}
	run.steps(field(job, "steps"), s)
	return evaluate(field(job, "outputs"), "", s)
}
