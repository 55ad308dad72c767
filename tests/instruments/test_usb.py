"""An E4990A on USB through the real pyvisa-py and PyUSB. Only libusb, beneath them, is simulated."""

import importlib
import struct
from array import array
from types import SimpleNamespace

import numpy as np
import pytest

from loadstep.instruments import INSTANT, InstrumentError, KeysightE4990A

usb = pytest.importorskip("usb")
RESOURCE = "USB0::0x0957::0x1809::MY12345678::0::INSTR"
BULK_OUT, BULK_IN, SEND_MESSAGE, REQUEST_REPLY = 0x02, 0x81, 1, 2


class Descriptor(SimpleNamespace):
    def __getattr__(self, _):
        return 0


class UsbtmcBackend:
    """The USB test and measurement class: each bulk transfer has a header of twelve bytes."""

    def __init__(self, device):
        self._device, self._message = device, b""

    def __getattr__(self, _):
        return lambda *_: None

    def enumerate_devices(self):
        return [self._device]

    def get_device_descriptor(self, _):
        return Descriptor(idVendor=0x0957, idProduct=0x1809, iSerialNumber=1, bNumConfigurations=1)

    def get_configuration(self, _):
        return 1

    def get_configuration_descriptor(self, *_):
        return Descriptor(bNumInterfaces=1, bConfigurationValue=1)

    def get_interface_descriptor(self, _, interface, alternative, configuration):
        if interface or alternative:
            raise IndexError
        return Descriptor(bNumEndpoints=2, bInterfaceClass=0xFE, bInterfaceSubClass=3)

    def get_endpoint_descriptor(self, _, index, *__):
        return Descriptor(bEndpointAddress=(BULK_OUT, BULK_IN)[index], bmAttributes=2, wMaxPacketSize=512)

    def ctrl_transfer(self, _, kind, request, value, index, buffer, timeout):
        if request != usb.legacy.REQ_GET_DESCRIPTOR:
            return len(buffer)
        text = RESOURCE.split("::")[3].encode("utf-16-le") if value & 0xFF else b"\x09\x04"
        buffer[: len(text) + 2] = array("B", bytes([len(text) + 2, 3]) + text)
        return len(text) + 2

    def bulk_write(self, _, endpoint, interface, data, timeout):
        kind, self._tag, self._size, is_end = struct.unpack_from("<BBxxIB", data)
        if kind == SEND_MESSAGE:
            self._message += bytes(data[12 : 12 + self._size])
            if is_end:
                self._device.receive(self._message)
                self._message = b""
        return len(data)

    def bulk_read(self, _, endpoint, interface, buffer, timeout):
        data = self._device.take_output(self._size)
        header = struct.pack(
            "<BBBxIB3x", REQUEST_REPLY, self._tag, 255 - self._tag, len(data), not self._device.output
        )
        buffer[: 12 + len(data)] = array("B", header + data)
        return 12 + len(data)


@pytest.fixture
def plugged_in(rig, monkeypatch):
    rig = rig("E4990A")
    backend = UsbtmcBackend(rig.bench._devices["analyzer"])
    monkeypatch.setattr("usb.backend.libusb1.get_backend", lambda: backend)
    # Without libusb, pyvisa-py has given up on USB when it was first imported.
    importlib.import_module("pyvisa_py.usb")
    return rig


@pytest.mark.parametrize("count", [3, 512, 1601])
def test_a_sweep_over_usb(plugged_in, count):
    grid_hz = np.linspace(1e4, 1e5, count)
    plugged_in.bench.connect(2)
    with KeysightE4990A(RESOURCE, timing=INSTANT) as analyzer:
        measured_ohm = analyzer.sweep(grid_hz).impedance_ohm
    np.testing.assert_allclose(measured_ohm, plugged_in.beam.impedance_ohm(2, grid_hz), rtol=1e-5)


def test_an_unplugged_instrument_is_not_blamed_on_the_library(plugged_in):
    with pytest.raises(InstrumentError, match=r"could not connect: no USB device.*switched on"):
        KeysightE4990A(RESOURCE.replace("MY1", "MY9")).compensation()
