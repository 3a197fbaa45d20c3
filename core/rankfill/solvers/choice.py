"""The only list of the solvers."""

from typing import Annotated

from pydantic import Field

from rankfill.solvers.alm import Alm
from rankfill.solvers.als import Als
from rankfill.solvers.auto import Auto
from rankfill.solvers.glrm.solver import Glrm
from rankfill.solvers.proximal import Apgl, Enm, Reweighted
from rankfill.solvers.svt import Svt

AnySolver = Annotated[Auto | Enm | Svt | Alm | Apgl | Reweighted | Als | Glrm, Field(discriminator="name")]
