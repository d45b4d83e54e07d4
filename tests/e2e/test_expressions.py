"""Random expressions, as satrun works them out and as Python's fractions, binascii and zlib do."""
import binascii
import csv
import io
import math
import operator
import random
import re
import sqlite3
import zlib
from contextlib import closing
from fractions import Fraction

from harness.fleet import FleetCase

COUNT = 4000
SUM, PRODUCT, ATOM = range(3)


class Inexact(Exception):
    """Beyond this, satrun may round."""


def whole(number):
    if number.denominator != 1:
        raise ArithmeticError
    return int(number)


def half_away(number):
    return math.floor(abs(number) + Fraction(1, 2)) * (1 if number > 0 else -1)


def shift(number, bits):
    number, bits = whole(number), whole(bits)
    if abs(bits) > 60:
        raise Inexact
    return number << bits if bits >= 0 else number >> -bits


OPERATORS = {'+': (SUM, operator.add), '-': (SUM, operator.sub), '*': (PRODUCT, operator.mul),
             '/': (PRODUCT, operator.truediv), '%': (PRODUCT, operator.mod)}
FUNCTIONS = {'abs': (1, abs), 'round': (1, half_away), 'floor': (1, math.floor), 'ceil': (1, math.ceil),
             'min': (2, min), 'max': (3, max), 'shift': (2, shift),
             'bit_and': (2, lambda a, b: whole(a) & whole(b)), 'bit_or': (2, lambda a, b: whole(a) | whole(b))}
OF_BYTES = {'size': len, 'crc32': zlib.crc32, 'crc16': lambda data: binascii.crc_hqx(data, 0xFFFF)}


def apply(function, *values):
    """None stands for a fault."""
    try:
        result = None if None in values else Fraction(function(*values))
    except ArithmeticError:
        return None
    if result is not None and ((result * 10**12).denominator != 1 or abs(result) >= 10**24):
        raise Inexact
    return result


class Maker:
    """Each method gives a text, its value, and how tightly it binds."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.data = self.random.randbytes(300)
        self.variables = {f'v{i}': self.literal() for i in range(12)}

    def literal(self):
        pick = self.random.randrange
        text = self.random.choice((str(pick(9)), str(pick(1000)), f'{pick(100)}.{pick(100):02}', f'0.{pick(1, 10)}',
                                   hex(pick(1 << 16)), str(pick(1 << 64))))
        return text, Fraction(int(text, 16) if 'x' in text else text), ATOM

    def of_bytes(self):
        name, start, count = self.random.choice(list(OF_BYTES)), *self.random.choices(range(170), k=2)
        value = Fraction(OF_BYTES[name](self.data[start:start + count])) if start + count <= len(self.data) else None
        return f'{name}(slice($data|{start}|{count}))', value, ATOM

    def operand(self, depth, least):
        text, value, binding = self.expression(depth)
        return (text if binding >= least else f'({text})'), value

    def expression(self, depth):
        kind = self.random.random()
        if not depth or kind < 0.15:
            name = self.random.choice(list(self.variables))
            return self.random.choice((self.literal(), (f'${name}', self.variables[name][1], ATOM)))
        if kind < 0.2:
            return self.of_bytes()
        if kind < 0.3:
            text, value = self.operand(depth - 1, ATOM)
            return f'(-{text})', apply(operator.neg, value), ATOM
        if kind < 0.55:
            name, (count, function) = self.random.choice(list(FUNCTIONS.items()))
            texts, values = zip(*(self.operand(depth - 1, SUM) for _ in range(count)))
            return f'{name}({"|".join(texts)})', apply(function, *values), ATOM
        sign, (binding, function) = self.random.choice(list(OPERATORS.items()))
        (left, a), (right, b) = self.operand(depth - 1, binding), self.operand(depth - 1, binding + 1)
        space = self.random.choice(('', ' '))
        return f'{left}{space}{sign}{space}{right}', apply(function, a, b), binding

    def cases(self):
        while True:
            try:
                text, value, _ = self.expression(self.random.randint(1, 4))
                yield f'({text})', value
            except Inexact:
                pass


class Expressions(FleetCase):
    def setUp(self):
        super().setUp()
        self.add_satellite()
        self.maker = Maker(13)
        self.write('data.bin', self.maker.data)
        self.cases = [case for case, _ in zip(self.maker.cases(), range(COUNT))]

    def set_each(self, cases):
        """Case number N stands in line N + 3."""
        known = '|'.join(f'{name}={text}' for name, (text, _, _) in self.maker.variables.items())
        rows = [('action', 'arguments'), ('set', f'{known}|data=file(data.bin)')]
        procedure = io.StringIO()
        csv.writer(procedure).writerows(rows + [('set', f'x={text}') for text, _ in cases])
        return self.launch(procedure.getvalue())

    def test_values_are_exact(self):
        sound = [(text, value) for text, value in self.cases if value is not None]
        self.assertGreater(len(sound), COUNT / 2)
        run = self.set_each(sound).wait(0)
        with closing(sqlite3.connect(run.folder / 'run.db')) as record:
            numbers = record.execute("SELECT number FROM event_variable WHERE name = 'x' ORDER BY rowid").fetchall()
        self.assertEqual(len(numbers), len(sound))
        for (text, value), (number,) in zip(sound, numbers):
            self.assertEqual(Fraction(number), value, text)

    def test_check_finds_each_fault_and_no_other(self):
        cases = self.cases[:400]
        faulty = {line for line, (_, value) in enumerate(cases, 3) if value is None}
        self.assertGreater(len(faulty), 10)
        messages = self.set_each(cases).wait(2).stderr
        self.assertEqual(set(map(int, re.findall(r'procedure\.csv:(\d+):', messages))), faulty)
