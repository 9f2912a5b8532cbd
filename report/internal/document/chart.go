package document

// A Chart is stacked bars, one stack for each day.
type Chart struct {
	Title  string `json:"title"`
	First  string `json:"first"`
	Last   string `json:"last"`
	Top    int    `json:"top"`
	Legend []Span `json:"legend"`
	// Bars are placed in percent of the drawing, for a theme that draws its own axes.
	Bars []Bar `json:"bars"`
	// Drawing has the same bars, with axes.
	Drawing *Drawing `json:"drawing,omitempty"`
}

// A Bar is one part of a stack.
type Bar struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
	Tone   Tone    `json:"tone"`
	Label  string  `json:"label"`
}

// A Drawing is a chart on a canvas that is 400 wide and 140 high.
type Drawing struct {
	Series []Series `json:"series"`
	// Levels label the axis of values, Dates that of time, and Totals the stacks, where they have room.
	Levels []Label `json:"levels"`
	Dates  []Label `json:"dates"`
	Totals []Label `json:"totals,omitempty"`
	// Columns tell the values of the days that they cover.
	Columns []Label `json:"columns"`
	// Doubts is an SVG path under the days whose figures are incomplete.
	Doubts string `json:"doubts,omitempty"`
}

// A Series is all the bars of one entry of the legend.
type Series struct {
	Name   string `json:"name"`
	Tone   Tone   `json:"tone"`
	Path   string `json:"path"`
	Latest string `json:"latest"`
}

// A Label is a text at a place in a drawing.
type Label struct {
	Text  string  `json:"text"`
	X     float64 `json:"x"`
	Y     float64 `json:"y,omitempty"`
	Width float64 `json:"width,omitempty"`
}

// A Spark is a small line without axes, on a canvas that is 90 wide and 20 high. Both its parts are SVG paths.
type Spark struct {
	Line   string `json:"line"`
	Doubts string `json:"doubts,omitempty"` // the days whose values are incomplete or missing
}

// A Figure is one headline number.
type Figure struct {
	Label  Line   `json:"label"`
	Value  string `json:"value"`
	Change Line   `json:"change"`
	Note   Line   `json:"note,omitempty"`
}
