CLASSES = {"Calibration": "conformal:Calibration", "RootCalibration": "conformal:RootCalibration"}
