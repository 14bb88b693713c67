package insight

import "historyd/internal/status"

// Extent is the part of a period in which the source's attempts were alive.
func (s *Source) Extent(period status.Period) (extent status.Period) {
	for _, app := range s.Apps {
		if app.Start > 0 && period.Overlaps(app.Start, app.Now()) {
			extent = extent.Including(app.Start, app.Now())
		}
	}
	return extent.Within(period)
}
