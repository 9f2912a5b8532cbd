package document

// A Chart is stacked bars, one stack for each day, placed in percent of the drawing.
type Chart struct {
	Title  string `json:"title"`
	First  string `json:"first"`
	Last   string `json:"last"`
	Top    int    `json:"top"`
	Legend []Span `json:"legend"`
	Bars   []Bar  `json:"bars"`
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
