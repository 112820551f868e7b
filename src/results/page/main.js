// The sections in their order. Each leaves itself out if it has nothing to show.

showVerdict();
showBadHosts();
showChanges();
showDistributions();
showHeatMap();
showPeaks();
showLinks();
showSweeps();
showTime();
showTests();
showHosts();
showResults();
