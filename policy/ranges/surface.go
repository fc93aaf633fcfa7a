package ranges

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// shared is the correlation that is left between two places that are far apart in one coordinate
	// alone. It lets a pull teach about each of its options, whatever the others were.
	shared = 0.3
	// The priors of a surface's widths and noise are log-normal, with these variances.
	widthVariance, noiseVariance = 0.5, 4
	// longestStride limits how far one fit moves the logarithm of a width.
	longestStride = 0.4
	// These limits keep the kernel finite, and its matrix far from singular.
	leastWidth, leastNoise, leastVariance = 0.02, 1e-6, 1e-12
)

// prior is a surface's likeliest constants before any pull.
type prior struct {
	// width is the distance over which the surface changes, as a share of a range.
	width float64
	// noise is the variance of one pull, as a share of the surface's own.
	noise float64
}

// surface is a Gaussian process over places (Rasmussen and Williams, "Gaussian Processes for
// Machine Learning", 2006, algorithm 2.1). Each fit also takes one step up the gradient of their
// equation 5.9, so the kernel's constants follow the data at no further cost.
type surface struct {
	// numeric is how many of a place's coordinates are positions. The others name a grid's values.
	numeric int
	// sharpness is 1/width² for each coordinate.
	sharpness []float64
	noise     float64
	prior     prior
	// slopes is the gradient of the log posterior, for the log widths and then for the log noise.
	slopes []float64
	// sag is how far the surface is taken to fall from the middle of the ranges to their ends, where
	// no pull says otherwise.
	sag float64

	sites           []site
	level, variance float64
	weights         []float64
	inverse         mat.SymDense
	// row is scratch space: the kernel between each site and the last place that was asked about.
	row []float64
}

func newSurface(numeric, coordinates int, p prior) *surface {
	// Of many options, most matter little.
	const fewOptions = 8
	p.width *= math.Sqrt(max(1, float64(coordinates)/fewOptions))
	return &surface{
		numeric: numeric, prior: p, noise: p.noise, slopes: make([]float64, coordinates+1),
		sharpness: slices.Repeat([]float64{1 / (p.width * p.width)}, coordinates),
	}
}

// apart is the squared distance in one coordinate, in widths.
func (s *surface) apart(coordinate int, a, b float64) float64 {
	if coordinate >= s.numeric && a != b {
		return s.sharpness[coordinate]
	}
	return s.sharpness[coordinate] * (a - b) * (a - b)
}

// kernel is a product of Cauchy kernels, each lifted by shared.
func (s *surface) kernel(a, b place) float64 {
	above, below := 1.0, 1.0
	for i := range a {
		apart := s.apart(i, a[i], b[i])
		above *= 1 + shared*apart
		below *= 1 + apart
	}
	return above / below
}

// width is the distance over which the surface changes in one coordinate.
func (s *surface) width(coordinate int) float64 { return 1 / math.Sqrt(s.sharpness[coordinate]) }

// fit takes the mean height at each site.
func (s *surface) fit(sites []site, heights []float64) {
	s.followSlopes()
	n := len(sites)
	s.sites, s.weights, s.row = sites, make([]float64, n), make([]float64, n)
	kernels := mat.NewSymDense(n, nil)
	for i, a := range sites {
		kernels.SetSym(i, i, 1+s.noise/a.pulls)
		for j, b := range sites[:i] {
			kernels.SetSym(j, i, s.kernel(a.place, b.place))
		}
	}
	centered := make([]float64, n)
	for i, site := range sites {
		centered[i] = heights[i] + s.sagAt(site.place)
	}
	s.level = floats.Sum(centered) / float64(n)
	s.inverse.Reset()
	var factor mat.Cholesky
	if !factor.Factorize(kernels) || factor.InverseTo(&s.inverse) != nil {
		s.inverse = *mat.NewSymDense(n, nil) // The surface is then flat.
	}
	floats.AddConst(-s.level, centered)
	mat.NewVecDense(n, s.weights).MulVec(&s.inverse, mat.NewVecDense(n, centered))
	s.variance = max(floats.Dot(centered, s.weights)/float64(n), leastVariance)
	s.findSlopes(kernels)
}

func (s *surface) findSlopes(kernels *mat.SymDense) {
	for c := range s.sharpness {
		s.slopes[c] = math.Log(s.prior.width/s.width(c)) / widthVariance
	}
	last := len(s.sharpness)
	s.slopes[last] = math.Log(s.prior.noise/s.noise) / noiseVariance
	for i, a := range s.sites {
		misfit := func(j int) float64 { return s.weights[i]*s.weights[j]/s.variance - s.inverse.At(j, i) }
		s.slopes[last] += misfit(i) * s.noise / a.pulls / 2
		for j, b := range s.sites[:i] {
			weight := misfit(j) * kernels.At(j, i) * 2 * (1 - shared)
			for c := range last {
				apart := s.apart(c, a.place[c], b.place[c])
				s.slopes[c] += weight * apart / ((1 + apart) * (1 + shared*apart))
			}
		}
	}
}

// followSlopes moves the constants along the slopes of the last fit.
func (s *surface) followSlopes() {
	const steep = 2
	stride := func(slope float64) float64 { return longestStride * slope / (math.Abs(slope) + steep) }
	for c := range s.sharpness {
		s.sharpness[c] = min(s.sharpness[c]*math.Exp(-2*stride(s.slopes[c])), 1/(leastWidth*leastWidth))
	}
	s.noise = max(s.noise*math.Exp(2*stride(s.slopes[len(s.sharpness)])), leastNoise)
}

// at is the expected height at a place.
func (s *surface) at(p place) float64 {
	for i := range s.sites {
		s.row[i] = s.kernel(p, s.sites[i].place)
	}
	return s.level - s.sagAt(p) + floats.Dot(s.row, s.weights)
}

func (s *surface) sagAt(p place) float64 {
	var squares float64
	for _, position := range p[:s.numeric] {
		squares += (2*position - 1) * (2*position - 1)
	}
	return s.sag * squares / math.Sqrt(float64(s.numeric))
}

// withError is at, and the standard error of that.
func (s *surface) withError(p place) (height, standardError float64) {
	height = s.at(p)
	unknown, inverse := 1.0, s.inverse.RawSymmetric()
	for i, kernel := range s.row {
		upper := inverse.Data[i*inverse.Stride:][i:len(s.row)]
		unknown -= kernel * (2*floats.Dot(upper, s.row[i:]) - upper[0]*kernel)
	}
	return height, math.Sqrt(s.variance * max(unknown, 0))
}

// surprise is how far a site's height lies from what the other sites predict (equation 5.12),
// scaled to the noise of one pull.
func (s *surface) surprise(site int) float64 {
	return s.weights[site] * math.Sqrt(s.noise/max(s.inverse.At(site, site), leastNoise))
}
