// The sections in their order. Each leaves itself out if it has nothing to show.

showVerdict();
showBadHosts();
showFaults();
showRepairs();
showChanges();
showDistributions();
showHeatMap();
showPeaks();
showLinks();
showSweeps();
showTime();
showTests();
showHosts();
showGpus();
showResults();
showSignature();
