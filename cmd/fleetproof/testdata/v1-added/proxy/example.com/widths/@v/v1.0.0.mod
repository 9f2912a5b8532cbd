module example.com/widths
