// Package chart lays out a study's plots. All places are percentages of a plot's size, so a page
// can stretch a plot to any width and keep its text at the size of the rest. It writes no markup.
package chart

import (
	"strconv"
	"strings"
)

// Plot is shapes and dots between two axes. Y is measured from the top, as in SVG.
type Plot struct {
	// Title says what is plotted, and XTitle what the horizontal axis counts.
	Title, XTitle string
	X, Y          []Tick
	Shapes        []Shape
	Dots          []Dot

	x, y *axis
}

// Shape is an SVG path in a box of 100 by 100. Class names its look, and Hint is its tooltip.
type Shape struct{ Class, Path, Hint string }

// Dot is a point that stays round however the plot is stretched.
type Dot struct {
	X, Y        float64
	Class, Hint string
}

// Palette gives an arm the class of its colour.
type Palette func(arm string) string

func newPlot(title, xTitle string, x, y *axis) *Plot {
	p := &Plot{Title: title, XTitle: xTitle, X: x.ticks, x: x, y: y}
	for _, tick := range y.ticks {
		p.Y = append(p.Y, Tick{At: flip(tick.At), Label: tick.Label})
	}
	return p
}

// WidestLabel is what the room left of the plot must hold.
func (p *Plot) WidestLabel() string {
	widest := ""
	for _, tick := range p.Y {
		if len(tick.Label) > len(widest) {
			widest = tick.Label
		}
	}
	return widest
}

// point is in the axes' own units.
type point struct{ x, y float64 }

// draw joins points with straight lines. A class that fills the shape closes it.
func (p *Plot) draw(class, hint string, points []point) {
	var line path
	command := byte('M')
	for _, at := range points {
		line.add(command, p.x.at(at.x), flip(p.y.at(at.y)))
		command = 'L'
	}
	p.Shapes = append(p.Shapes, Shape{Class: class, Path: line.String(), Hint: hint})
}

func (p *Plot) dot(class, hint string, at point) {
	p.Dots = append(p.Dots, Dot{X: p.x.at(at.x), Y: flip(p.y.at(at.y)), Class: class, Hint: hint})
}

// flip keeps a place at two decimals.
func flip(at float64) float64 { return float64(int((100-at)*100+0.5)) / 100 }

type path struct{ strings.Builder }

func (p *path) add(command byte, numbers ...float64) {
	p.WriteByte(command)
	for i, number := range numbers {
		if i > 0 {
			p.WriteByte(' ')
		}
		p.WriteString(strconv.FormatFloat(number, 'f', -1, 64))
	}
}
