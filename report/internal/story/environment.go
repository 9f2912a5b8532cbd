package story

import (
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

func environmentBlocks(e *runs.Environment) []Block {
	if e == nil {
		return nil
	}
	var rows [][]Line
	add := func(kind string, what Line, part runs.Provided) {
		from := line("The run's settings")
		if part.From != "" {
			from = line("Inferred from ", code(part.From))
		}
		if part.Missing {
			what = line(code(part.Name), " ", Span{Text: "not done", Tone: Unknown}, " “What was left out” says why.")
		}
		rows = append(rows, row(kind, what, from))
	}
	for _, s := range e.Services {
		add("Service", line(code(s.Name), " ", s.Version, ", ", s.Detail), s)
	}
	for _, step := range e.Setup {
		add("Setup", line(code(step.Name), strings.TrimSuffix(", "+step.Detail, ", ")), step)
	}
	for _, v := range e.Variables {
		add("Variable", line(code(v.Name)), v)
	}
	if len(rows) == 0 {
		return nil
	}
	return []Block{
		paragraph("The repository's own tests get ", link("this environment", runs.EnvironmentFile),
			", inside the sandbox. To change it, set ", code("services"), ", ", code("setup"), " or ", code("env"), " in the fleet file."),
		table(rows, "Part", "What", "From"),
	}
}
