"""Cheap simulations with ranges, wide integers and conditions, each with several outcomes.

A space lists parents before their children. Every function is deterministic.
"""

import numpy as np
from scipy import ndimage, signal

from eda import integer, real, when

CONTROLLER = {
    "terms": ["P", "PI", "PD", "PID"],
    "gain": real(0.01, 30, log=True),
    "setpoint weight": real(0, 1),
    "feedforward": real(0, 1.5),
    "integral time": when(real(0.2, 200, log=True), terms=["PI", "PID"]),
    "anti-windup": when(["none", "clamp", "track"], terms=["PI", "PID"]),
    "tracking time": when(real(0.1, 50, log=True), {"anti-windup": "track"}),
    "derivative time": when(real(0.02, 20, log=True), terms=["PD", "PID"]),
    "filter": when(integer(1, 200, log=True), terms=["PD", "PID"]),
}
SENSOR_NOISE = (0.002 * np.random.default_rng(1).standard_normal(400)).tolist()


def controller(p: dict) -> dict:
    """A heater with three lags, a delay and a limited valve: a new setpoint, and then a load."""
    step, gain, windup = 0.1, p["gain"], p.get("anti-windup")
    first = second = heat = integral = slope = seen = error = overshoot = 0.0
    valve = [0.0] * 6
    for t, noise in enumerate(SENSOR_NOISE):
        before, seen = seen, heat + noise
        if "filter" in p:
            lag = p["derivative time"] / p["filter"]
            slope = (lag * slope + p["derivative time"] * (seen - before)) / (lag + step)
        wanted = gain * (p["setpoint weight"] - seen - slope) + integral + p["feedforward"]
        valve.append(min(max(wanted, 0.0), 2.0))
        if windup and not (windup == "clamp" and wanted != valve[-1]):
            integral += step * gain * (1 - seen) / p["integral time"]
        if windup == "track":
            integral += step * (valve[-1] - wanted) / p["tracking time"]
        first += step * (valve[t] - 0.5 * (t >= 200) - first) / 3.0
        second += step * (first - second) / 1.0
        heat += step * (second - heat) / 0.4
        error, overshoot = error + step * abs(1 - heat), max(overshoot, heat - 1)
    return {"error": error, "overshoot": overshoot, "wear": float(np.abs(np.diff(valve)).sum())}


INDICES = {"MgF2": 1.38, "SiO2": 1.46, "Al2O3": 1.63, "ZrO2": 2.05, "TiO2": 2.35}
COATING = {"layers": [2, 3, 4, 5]} | {
    f"{name} {k}": kind if k <= 2 else when(kind, layers=list(range(k, 6)))
    for k in range(1, 6)
    for name, kind in (("material", list(INDICES)), ("thickness", real(5, 200)))
}
WAVENUMBERS = 2 * np.pi / np.linspace(420, 700, 29)


def coating(p: dict) -> dict:
    """Thin films on glass: the per cent of visible light that they reflect, and their nm."""
    admittance, total = np.full(len(WAVENUMBERS), 1.52 + 0j), 0.0
    for k in range(p["layers"], 0, -1):
        index, thickness = INDICES[p[f"material {k}"]], p[f"thickness {k}"]
        turn = 1j * np.tan(WAVENUMBERS * index * thickness)
        admittance = index * (admittance + index * turn) / (index + admittance * turn)
        total += thickness
    reflected = 100 * np.abs((1 - admittance) / (1 + admittance)) ** 2
    return {"reflected": float(reflected.mean()), "thickness": total}


WAREHOUSE = {
    "policy": ["fixed lot", "top up", "periodic"],
    "supplier": ["ship", "rail", "road"],
    "reorder at": when(integer(10, 100_000, log=True), policy=["fixed lot", "top up"]),
    "lot": when(integer(10, 100_000, log=True), policy=["fixed lot", "top up"]),
    "period": when(integer(1, 90, log=True), policy="periodic"),
    "days of cover": when(real(1, 150, log=True), policy="periodic"),
    "smoothing": when(real(0.002, 0.9, log=True), policy="periodic"),
    "air freight": [False, True],
    "fly below": when(integer(1, 20_000, log=True), {"air freight": True}),
    "flown lot": when(integer(10, 20_000, log=True), {"air freight": True}),
}
SUPPLIERS = {"ship": (28, 0.2, 900), "rail": (12, 0.5, 400), "road": (4, 1.1, 150)}
"""The days that an order takes, and its freight for each unit and for each order."""
SEASON = 1 + 0.7 * np.sin(np.arange(540) / 29)
DEMAND = np.random.default_rng(2).gamma(2, 60 * SEASON).round().tolist()


def warehouse(p: dict) -> dict:
    """Stock under seasonal demand: the daily cost, with lost sales, and the per cent of those."""
    days, by_unit, by_order = SUPPLIERS[p["supplier"]]
    due, stock, coming, forecast = [0.0] * (len(DEMAND) + days), 3500.0, 0.0, 120.0
    freight = held = lost = 0.0
    for day, demand in enumerate(DEMAND):
        stock, coming = stock + due[day], coming - due[day]
        sold = min(stock, demand)
        stock, lost, held, order = stock - sold, lost + demand - sold, held + stock, 0.0
        if p["policy"] == "periodic":
            forecast += p["smoothing"] * (demand - forecast)
            order = (day % p["period"] == 0) * (p["days of cover"] * forecast - stock - coming)
        elif (short := p["reorder at"] - stock - coming) > 0:
            order = p["lot"] + short * (p["policy"] == "top up")
        if order > 0:
            due[day + days], coming = due[day + days] + order, coming + order
            freight += by_order + by_unit * order
        if stock < p.get("fly below", 0):
            due[day + 1], coming = due[day + 1] + p["flown lot"], coming + p["flown lot"]
            freight += 60 + 2 * p["flown lot"]
    spent = (freight + 0.03 * held) / len(DEMAND)
    return {
        "cost": spent + 6 * lost / len(DEMAND),
        "spent": spent,
        "lost": 100 * lost / sum(DEMAND),
    }


DENOISER = {
    "spikes": ["keep", "median", "clip"],
    "window": when(integer(2, 150, log=True), spikes=["median", "clip"]),
    "limit": when(real(0.02, 20, log=True), spikes="clip"),
    "notch": [False, True],
    "frequency": when(real(0.05, 0.45), notch=True),
    "sharpness": when(real(0.3, 100, log=True), notch=True),
    "smoother": ["none", "gaussian", "exponential", "spectral"],
    "deviation": when(real(0.2, 60, log=True), smoother="gaussian"),
    "memory": when(real(0.01, 0.99), smoother="exponential"),
    "threshold": when(real(0.05, 200, log=True), smoother="spectral"),
    "power": when([1, 2, 4], smoother="spectral"),
}
TIME = np.arange(1024)
CHIRP = np.sin(TIME**2 / 5500) * np.hanning(len(TIME)) + 0.6 * (TIME % 400 > 250)
NOISE = np.random.default_rng(3).standard_normal((3, len(TIME)))
RECORDING = CHIRP + 0.5 * np.sin(0.54 * TIME) + 0.15 * NOISE[0] + 4 * NOISE[1] * (NOISE[2] > 1.9)


def denoiser(p: dict) -> dict:
    """Three filters on a chirp with hum, hiss and spikes: the root mean square of the error."""
    x = RECORDING
    if "window" in p:
        median, limit = ndimage.median_filter(x, p["window"]), p.get("limit", 0.0)
        x = np.where(np.abs(x - median) > limit, median, x)
    if p["notch"]:
        width = min(p["frequency"] / p["sharpness"], 0.9)
        x = signal.filtfilt(*signal.iirnotch(p["frequency"], p["frequency"] / width), x)
    if p["smoother"] == "gaussian":
        x = ndimage.gaussian_filter1d(x, p["deviation"])
    elif p["smoother"] == "exponential":
        x = signal.lfilter([1 - p["memory"]], [1, -p["memory"]], x)
    elif p["smoother"] == "spectral":
        spectrum = np.fft.rfft(x)
        kept = 1 - (p["threshold"] / np.maximum(np.abs(spectrum), p["threshold"])) ** p["power"]
        x = np.fft.irfft(spectrum * kept)
    return {"error": float(np.sqrt(np.mean((x - CHIRP) ** 2)))}


STORE = {
    "merging": ["levels", "tiers", "hybrid"],
    "tiered levels": when(integer(1, 6), merging="hybrid"),
    "ratio": integer(2, 64, log=True),
    "buffer": integer(2**16, 2**32, log=True),
    "cache": integer(2**16, 2**33, log=True),
    "block": integer(2**9, 2**20, log=True),
    "bloom": [False, True],
    "bits a key": when(real(0.5, 30), bloom=True),
    "codec": ["none", "fast", "strong"],
    "effort": when(integer(1, 19), codec="strong"),
    "threads": integer(1, 128, log=True),
    "log files": integer(1, 1000, log=True),
}


def store(p: dict) -> dict:
    """A cost model of a log-structured store on a 4 GB machine. `log files` does nothing."""
    keys, entry, block, effort = 4e8, 200, p["block"], p.get("effort", 0)
    levels = int(np.ceil(np.log(keys * entry / p["buffer"]) / np.log(p["ratio"])))
    tiered = min({"levels": 0, "tiers": levels}.get(p["merging"], p.get("tiered levels")), levels)
    runs = tiered * (p["ratio"] - 1) + levels - tiered
    rewrites = tiered + (levels - tiered) * (p["ratio"] + 1) / 2
    saving = {"none": 0, "fast": 0.4, "strong": 0.5 + 0.06 * np.log(effort or 1)}[p["codec"]]
    packed = 1 - saving * block / (block + 3000)
    unpack = {"none": 0, "fast": 0.0004, "strong": 0.0012}[p["codec"]]
    bits = p.get("bits a key", 0)
    memory = 2 * p["buffer"] + p["cache"] + keys * (bits / 8 + 24 * entry / block)
    misses = 1 - (p["cache"] / (keys * block)) ** 0.12
    fetch = 80 + block * (0.002 * packed + unpack)
    read = fetch * misses * (1 + (runs - 1) * 0.6185**bits) + 0.4 * runs
    workers = p["threads"] / (1 + 0.002 * p["threads"] ** 2)
    write = rewrites * entry * (0.02 * packed + (0.01 + unpack * (10 + effort**2)) / workers)
    swapping = 1 + 4 * max(memory / 4e9 - 1, 0)
    return {
        "latency": float(swapping * (0.4 * read + 0.6 * write + 0.01 * runs * fetch)),
        "memory": memory / 1e9,
        "disk": float(
            keys * entry * packed * (2 if tiered == levels else 1 + 1 / p["ratio"]) / 1e9
        ),
    }


MAST = {"metal": ["steel", "aluminium", "titanium"]} | {
    f"{name} {k}": kind
    for k in range(1, 6)
    for name, kind in (("radius", real(0.02, 0.4, log=True)), ("wall", real(1, 20, log=True)))
}
METALS = {"steel": (210e9, 7850, 350e6), "aluminium": (70e9, 2700, 240e6)}
METALS["titanium"] = (110e9, 4500, 800e6)
"""Stiffness, density and strength, in SI units."""


def mast(p: dict) -> dict:
    """Five 2 m tubes in the wind: kg, cm of sway at the top, and the share of strength used."""
    stiffness, density, strength = METALS[p["metal"]]
    radius = np.array([p[f"radius {k}"] for k in range(1, 6)])
    wall, foot = np.array([p[f"wall {k}"] for k in range(1, 6)]) / 1000, 2.0 * np.arange(5)
    moment = 1500 * (10 - foot) + (foot + 1 - foot[:, None]).clip(min=0) @ (2400 * radius)
    inertia = np.pi * radius**3 * wall
    sway = float(100 * np.sum(2 * moment * (9 - foot) / (stiffness * inertia)))
    limit = np.minimum(strength, 0.1 * stiffness * wall / radius)  # thin walls buckle
    strain = float(np.max(moment * radius / inertia / limit))
    mass = float(density * np.sum(4 * np.pi * radius * wall))
    return {"mass": mass, "sway": sway, "strain": strain, "cost": mass + 5 * sway + 50 * strain}
