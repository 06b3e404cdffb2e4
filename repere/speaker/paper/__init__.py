"""The diarization of the 2012 paper (SD), and the UBM that it shares with S1 and S2."""
