package chart

import jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"

// RunLevels samples a running pull's curve at even steps of its age. A level runs from 0 for its
// lowest value to 1 for its highest, and is negative before its first value.
func RunLevels(pull *jackpotv1.RunningPull, samples int) []float64 {
	var points []point
	for i, value := range pull.GetCurve().GetValues() {
		points = append(points, point{float64(pull.GetCurve().GetSeconds()[i]), value})
	}
	if len(points) == 0 {
		return nil
	}
	last := points[len(points)-1]
	y, age := valueAxis(points[firstOnScale(points)].y, last.y), max(pull.GetSeconds(), last.x)
	levels, level := make([]float64, samples), -1.0
	for i := range levels {
		for ; len(points) > 0 && (points[0].x <= age*float64(i+1)/float64(samples) || i == samples-1); points = points[1:] {
			level = y.at(points[0].y) / 100
		}
		levels[i] = level
	}
	return levels
}

// Run draws a running pull's curve, without axes. It is nil without a value.
func Run(pull *jackpotv1.RunningPull) []Shape {
	const samples = 50
	var line path
	for i, level := range RunLevels(pull, samples) {
		if level < 0 {
			continue
		}
		if line.Len() == 0 {
			line.add('M', float64(i*100/samples), flip(100*level))
		}
		line.add('V', flip(100*level))
		line.add('H', float64((i+1)*100/samples))
	}
	if line.Len() == 0 {
		return nil
	}
	return []Shape{{Class: "line", Path: line.String()}}
}
