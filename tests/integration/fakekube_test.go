//go:build integration

package integration

import (
	"testing"

	"poolkeeper/tests/drains"
)

func TestDrainsAgreeWithTheFake(t *testing.T) { drains.Run(t, startKubernetes(t).Server) }
