<?php

declare(strict_types=1);

namespace Flashgate;

/** Why a product is sold only to winners. */
enum Guard
{
    case Drop;
    /** It is marked with the id of a sale in flashgate's file. */
    case SaleInFile;
}
