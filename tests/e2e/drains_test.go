package e2e

import (
	"testing"

	"poolkeeper/tests/drains"
	"poolkeeper/tests/fakekube"
)

func TestDrainsOnTheFake(t *testing.T) {
	t.Parallel()
	drains.Run(t, fakekube.Start(t))
}
