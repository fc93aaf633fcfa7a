package worker

import "time"

// Impatient shortens the waits that tests have to sit through, and lengthens the others so that
// no test reaches them by accident.
func Impatient(config *Config) {
	config.timing = timing{
		access: 50 * time.Millisecond, heartbeat: 20 * time.Millisecond, retry: 20 * time.Millisecond,
		silence: time.Minute, rebrief: time.Minute, stop: time.Minute, handIn: time.Minute, goodbye: time.Minute,
	}
}

func ShortSilence(config *Config) { config.timing.silence = 500 * time.Millisecond }

func ShortRebrief(config *Config) { config.timing.rebrief = time.Nanosecond }

func ShortExit(config *Config) {
	config.timing.stop, config.timing.handIn = 10*time.Millisecond, 10*time.Millisecond
}
