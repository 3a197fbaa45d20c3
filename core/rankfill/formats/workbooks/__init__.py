"""Spreadsheets. calamine reads their cells; only xlsx and xlsm are written back."""
