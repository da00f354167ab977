"""Turn every file's facts and answers into edges. All conclusions that span files are drawn here."""
