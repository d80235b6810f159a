CLASSES = {"Calibration": "conformal:Calibration"}
