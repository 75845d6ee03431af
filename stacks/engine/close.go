package engine

import "errors"

// Close releases the stack, and stops the session's processes or keeps them for reuse.
func (s *Session) Close() error {
	if s.connection != nil {
		s.connection.CloseIdleConnections()
	}
	if s.mustKill {
		if err := errors.Join(s.plugin.Kill(), s.worker.Kill()); err != nil {
			return err // They stay in the registry, for the next start to deal with.
		}
	}
	s.recycle()
	if s.held == nil {
		return nil
	}
	return s.held.Release()
}

// recycle caches the worker if it is reusable. In the background, it stops the rest and starts spares.
func (s *Session) recycle() {
	e := s.engine
	reusable := s.worker != nil && !s.mustKill && s.worker.commands < maxCommands
	if reusable {
		s.workers().put("", s.worker)
	}
	// The sandbox's plugin keeps nothing from a run, and costs more to start than the run does.
	keepsPlugin := s.PluginCommand != nil && s.plugin != nil && !s.mustKill && !s.Background
	if keepsPlugin {
		e.plugins.put(s.launch.key(), s.plugin)
	}
	e.recycling.Go(func() {
		if s.plugin != nil && !keepsPlugin {
			e.report(s.plugin.Stop())
		}
		if s.port != 0 && !s.Background && !keepsPlugin && !e.plugins.has(s.launch.key()) {
			if spare, err := e.startPlugin(s.launch); err == nil { // the next run reports a failure
				e.plugins.put(s.launch.key(), spare)
			}
		}
		if s.worker == nil || reusable {
			return
		}
		e.report(s.worker.stop())
		if !s.Background && !e.workers.has("") {
			warm, err := e.startWorker()
			if e.report(err); err == nil {
				e.workers.put("", warm)
			}
		}
	})
}
