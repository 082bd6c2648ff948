// Package importers turns recorded traffic into cases, and writes case files.
//
// Records are streamed from a log, and each format's reader makes exchanges of them. A Log cuts
// those into user turns, keeps the turns on disk, and joins the model calls that belong together.
package importers
