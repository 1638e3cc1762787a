"""Tables of measurements, from text files, workbooks and data frames."""
